//! Accepts a tree only if the grammar has each of its nodes, and each gets what it can work on.

use ruff_python_ast::{
    CmpOp, Expr, ExprBinOp, ExprCall, ExprCompare, ExprUnaryOp, Number, Operator, UnaryOp,
};
use ruff_text_size::Ranged;

use super::grammar::{Form, Signatures, VALUE};
use super::kinds::Kind;
use super::signature::Signature;
use super::source::Source;
use super::{Definitions, Grammar, Refusal, Topic};
use crate::support::spelling::hint;

type Checked<'g> = Result<Kind<'g>, Refusal>;

struct Checker<'c, 'g, 'd> {
    source: &'c Source<'c>,
    grammar: &'g Grammar,
    definitions: &'c dyn Fn() -> &'d Definitions<'d>,
    names: Vec<String>,
}

/// The names that the expression reads.
pub(super) fn names<'d>(
    source: &Source<'_>,
    grammar: &Grammar,
    is_condition: bool,
    definitions: &dyn Fn() -> &'d Definitions<'d>,
) -> Result<Vec<String>, Refusal> {
    let mut checker = Checker { source, grammar, definitions, names: Vec::new() };
    if is_condition { checker.condition(source.root()) } else { checker.operand(source.root()) }?;
    Ok(checker.names)
}

/// `a.b.c`, if that is all there is to it.
fn dotted(expr: &Expr) -> Option<String> {
    match expr {
        Expr::Name(name) => Some(name.id.to_string()),
        Expr::Attribute(attribute) => Some(format!("{}.{}", dotted(&attribute.value)?, attribute.attr)),
        _ => None,
    }
}

fn near(name: &str, listed: Option<&Signatures>) -> String {
    hint(name, listed.into_iter().flat_map(|listed| listed.keys().map(String::as_str)))
}

impl<'g> Checker<'_, 'g, '_> {
    fn refusal(&self, topic: Topic, part: impl Ranged, fault: &str) -> Refusal {
        Refusal::about(topic, format!("{} {fault}", self.source.quote(part)))
    }

    fn require(&self, form: Form, part: impl Ranged) -> Result<(), Refusal> {
        if self.grammar.allows(form) {
            Ok(())
        } else {
            Err(self.refusal(Topic::Syntax, part, "is not allowed here"))
        }
    }

    fn condition(&mut self, expr: &Expr) -> Checked<'g> {
        let kind = Some(self.operand(expr)?).filter(|kind| kind.is_condition());
        kind.ok_or_else(|| self.refusal(Topic::Condition, expr, "compares nothing, so it is not a condition"))
    }

    fn operand(&mut self, expr: &Expr) -> Checked<'g> {
        let kind = self.kind(expr)?;
        self.as_operand(kind, expr)
    }

    fn as_operand(&self, kind: Kind<'g>, expr: &Expr) -> Checked<'g> {
        match kind {
            Kind::Group(group) => {
                let methods =
                    self.grammar.methods.get(group).into_iter().flat_map(|methods| methods.keys().take(4));
                let methods: Vec<_> = methods.map(|name| format!("`.{name}()`")).collect();
                let quoted = self.source.quote(expr);
                Err(Refusal::new(format!(
                    "{quoted} is unfinished; follow it with one such as {}",
                    methods.join(", ")
                )))
            }
            _ if kind.is_operand() => Ok(kind),
            _ => Err(self.refusal(Topic::Syntax, expr, "is not a number or a name")),
        }
    }

    fn kind(&mut self, expr: &Expr) -> Checked<'g> {
        match expr {
            Expr::Name(name) => {
                self.names.push(name.id.to_string());
                Ok(Kind::Unknown)
            }
            Expr::NumberLiteral(number) if matches!(number.value, Number::Int(_)) => Ok(Kind::Whole),
            Expr::NumberLiteral(number) if matches!(number.value, Number::Float(_)) => Ok(Kind::Fraction),
            Expr::BooleanLiteral(_) => Ok(Kind::Flag),
            Expr::StringLiteral(_) => Ok(Kind::Text),
            Expr::NoneLiteral(_) => Ok(Kind::Nothing),
            Expr::List(list) => list.iter().try_fold(Kind::List, |list, item| match self.kind(item)? {
                Kind::Whole | Kind::Fraction | Kind::Flag | Kind::Text => Ok(list),
                _ => Err(self.refusal(Topic::Syntax, expr, "may hold only constants")),
            }),
            Expr::BoolOp(logic) => {
                self.require(Form::Logic, expr)?;
                self.joined(&logic.values)
            }
            Expr::If(choice) => {
                self.require(Form::Conditionals, expr)?;
                self.condition(&choice.test)?;
                let kinds = [self.operand(&choice.body)?, self.operand(&choice.orelse)?];
                Ok(if kinds.iter().all(|kind| kind.is_condition()) { Kind::Unknown } else { Kind::Value })
            }
            Expr::BinOp(binary) => self.binary(binary),
            Expr::UnaryOp(unary) => self.unary(unary),
            Expr::Compare(compare) => self.comparison(compare, expr),
            Expr::Call(call) => self.call(call),
            Expr::Attribute(_) if dotted(expr).is_some_and(|name| self.grammar.constants.contains(&name)) => {
                self.check_not_hidden(&dotted(expr).unwrap_or_default()).map(|()| Kind::Fraction)
            }
            Expr::Attribute(_) => {
                Err(self.refusal(Topic::Attribute, expr, "reads an attribute, which is not allowed"))
            }
            Expr::Subscript(_) => {
                Err(self.refusal(Topic::Subscript, expr, "has a subscript, which is not allowed"))
            }
            Expr::Tuple(_) => {
                Err(self.refusal(Topic::Syntax, expr, "is several expressions with commas between"))
            }
            _ => Err(self.refusal(Topic::Syntax, expr, "is not allowed here")),
        }
    }

    fn joined<'e>(&mut self, conditions: impl IntoIterator<Item = &'e Expr>) -> Checked<'g> {
        let kinds = conditions
            .into_iter()
            .map(|condition| self.condition(condition))
            .collect::<Result<Vec<_>, _>>()?;
        Ok(if kinds.iter().all(|kind| *kind == Kind::LooseTruth) { Kind::LooseTruth } else { Kind::Truth })
    }

    fn binary(&mut self, binary: &ExprBinOp) -> Checked<'g> {
        use Operator::{Add, BitAnd, BitOr, BitXor, Div, FloorDiv, Mod, Mult, Pow, Sub};
        let refuse = |source: &Source<'_>, fault: &str| {
            Err(Refusal::new(format!("in {}, {fault}", source.quote(binary))))
        };
        match binary.op {
            BitAnd | BitOr => {
                self.require(Form::Masks, binary)?;
                return self.joined([&*binary.left, &binary.right]);
            }
            Add | Sub | Mult | Div | FloorDiv | Mod | Pow => self.require(Form::Arithmetic, binary)?,
            BitXor => return refuse(self.source, "`^` is not allowed; a power is written `**`"),
            _ => return Err(self.refusal(Topic::Syntax, binary, "is not allowed here")),
        }
        let kinds = [self.operand(&binary.left)?, self.operand(&binary.right)?];
        if kinds.iter().all(|kind| kind.is_truth() || *kind == Kind::Flag) && !matches!(binary.op, Add | Mult)
        {
            return refuse(
                self.source,
                "both sides are true or false; multiply one by 1 to make it a number",
            );
        }
        Ok(match kinds {
            _ if kinds.iter().any(|kind| kind.varies()) => Kind::Value,
            [Kind::Whole, Kind::Whole] if !matches!(binary.op, Div | Pow) => Kind::Whole,
            _ => Kind::Fraction,
        })
    }

    fn unary(&mut self, unary: &ExprUnaryOp) -> Checked<'g> {
        match unary.op {
            UnaryOp::Not => self.require(Form::Logic, unary).and_then(|()| self.joined([&*unary.operand])),
            UnaryOp::Invert => {
                self.require(Form::Masks, unary)?;
                if self.condition(&unary.operand)? == Kind::LooseTruth {
                    let quoted = self.source.quote(&*unary.operand);
                    return Err(Refusal::new(format!(
                        "`~` cannot negate {quoted}; write the opposite comparison"
                    )));
                }
                Ok(Kind::Truth)
            }
            UnaryOp::UAdd | UnaryOp::USub => {
                let kind = self.operand(&unary.operand)?;
                if kind.is_number() {
                    Ok(kind)
                } else {
                    self.require(Form::Arithmetic, unary).map(|()| Kind::Value)
                }
            }
        }
    }

    fn comparison(&mut self, compare: &ExprCompare, whole: &Expr) -> Checked<'g> {
        self.require(Form::Comparisons, compare)?;
        if compare.ops.len() > 1 {
            self.require(Form::Chains, compare)?;
        }
        if let Some(word) =
            compare.ops.iter().find(|op| matches!(op, CmpOp::Is | CmpOp::IsNot | CmpOp::In | CmpOp::NotIn))
        {
            return Err(self.refusal(Topic::Syntax, compare, &format!("has `{word}`, which is not allowed")));
        }
        let takes_text = self.grammar.allows(Form::Text)
            && compare.ops.iter().all(|op| matches!(op, CmpOp::Eq | CmpOp::NotEq));
        let mut varies = false;
        for side in [&*compare.left].into_iter().chain(&compare.comparators) {
            if matches!(side, Expr::UnaryOp(unary) if unary.op == UnaryOp::Invert)
                && !self.source.is_bracketed(side, whole)
            {
                let quoted = self.source.quote(compare);
                return Err(Refusal::new(format!(
                    "in {quoted}, `~` negates one side alone; put what it negates in brackets"
                )));
            }
            let kind = self.kind(side)?;
            varies |= !(takes_text && kind == Kind::Text) && self.as_operand(kind, side)?.varies();
        }
        Ok(if varies { Kind::Truth } else { Kind::LooseTruth })
    }

    fn check_not_hidden(&self, listed: &str) -> Result<(), Refusal> {
        let first = listed.split('.').next().unwrap_or_default();
        match (self.definitions)().has(first) {
            true => Err(Refusal::new(format!(
                "the name `{first}` is defined, and hides `{listed}`; choose another name"
            ))),
            false => Ok(()),
        }
    }

    fn call(&mut self, call: &ExprCall) -> Checked<'g> {
        let (signature, receiver) = self.callee(call)?;
        if !signature.takes(&call.arguments, &self.source.text, |argument| self.kind(argument))? {
            let form = signature.written.split(" ->").next().unwrap_or_default();
            return Err(Refusal::new(format!(
                "the arguments in {} do not fit `{form}`",
                self.source.quote(call)
            )));
        }
        Ok(match signature.returns.as_deref() {
            Some("bool") => Kind::Truth,
            Some("Self") if receiver.is_truth() => Kind::LooseTruth,
            None | Some("Self" | VALUE) => Kind::Value,
            Some(group) => Kind::Group(group),
        })
    }

    /// With the kind of what it is called on.
    fn callee(&mut self, call: &ExprCall) -> Result<(&'g Signature, Kind<'g>), Refusal> {
        let Grammar { functions, methods, .. } = self.grammar;
        let name = dotted(&call.func).unwrap_or_default();
        if let Some(function) = functions.get(&name) {
            return self.check_not_hidden(&name).map(|()| (function, Kind::Nothing));
        }
        let is_in_module = |(module, _)| {
            functions.keys().any(|listed| listed.split_once('.').is_some_and(|(known, _)| known == module))
                && !(self.definitions)().has(module)
        };
        let method =
            call.func.as_attribute_expr().filter(|_| !name.split_once('.').is_some_and(is_in_module));
        let Some(method) = method else {
            if methods.get(VALUE).is_some_and(|methods| methods.contains_key(&name)) {
                return Err(Refusal::new(format!(
                    "`{name}` is a method, not a function; write `x.{name}(…)`"
                )));
            }
            let fault = format!("calls a function that is not listed{}", near(&name, Some(functions)));
            return Err(self.refusal(Topic::Call, call, &fault));
        };
        let receiver = self.kind(&method.value)?;
        let listed = match receiver {
            Kind::Group(group) => methods.get(group),
            _ => methods.get(VALUE).filter(|_| receiver.varies()),
        };
        listed.and_then(|listed| listed.get(method.attr.as_str())).map(|found| (found, receiver)).ok_or_else(
            || {
                let fault = format!("has no listed method `{}`{}", method.attr, near(&method.attr, listed));
                self.refusal(Topic::Attribute, &*method.value, &fault)
            },
        )
    }
}
