//! Accepts a tree only if the grammar has each of its nodes, and each gets what it can work on.

mod calls;

use ruff_python_ast::{
    CmpOp, Expr, ExprBinOp, ExprCompare, ExprName, ExprUnaryOp, Number, Operator, UnaryOp,
};
use ruff_text_size::Ranged;

use super::grammar::Form;
use super::kinds::Kind;
use super::source::Source;
use super::{Definitions, Grammar, Refusal, Sound, Topic};
use calls::dotted;

type Checked<'g> = Result<Kind<'g>, Refusal>;

struct Checker<'c, 'g, 'd> {
    source: &'c Source<'c>,
    grammar: &'g Grammar,
    definitions: &'c dyn Fn() -> &'d Definitions<'d>,
    sound: Sound,
}

pub(super) fn whole<'d>(
    source: &Source<'_>,
    grammar: &Grammar,
    is_condition: bool,
    definitions: &dyn Fn() -> &'d Definitions<'d>,
) -> Result<Sound, Refusal> {
    let sound = Sound { repaired: None, names: Vec::new(), kind: Kind::Unknown, doubt: None };
    let (mut checker, root) = (Checker { source, grammar, definitions, sound }, source.root());
    let kind = if is_condition { checker.condition(root, Form::Logic) } else { checker.operand(root) }?;
    if is_condition && root.is_call_expr() && !kind.is_truth() {
        return Err(checker.no_condition(root));
    }
    Ok(Sound { kind: kind.stored(), ..checker.sound })
}

/// What a chain of methods starts from.
fn origin(expr: &Expr) -> &Expr {
    let method = expr.as_call_expr().and_then(|call| call.func.as_attribute_expr());
    method.map_or(expr, |method| origin(&method.value))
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

    fn no_condition(&self, expr: &Expr) -> Refusal {
        self.refusal(Topic::Condition, expr, "compares nothing, so it is not a condition")
    }

    /// The words of `Logic` take a number for true unless it is 0. The signs of `Masks` cannot.
    fn condition(&mut self, expr: &Expr, under: Form) -> Checked<'g> {
        let kind = self.operand(expr)?;
        let is_number =
            |name: &ExprName| !kind.is_truth() && (self.definitions)().is_number(&name.id, self.grammar);
        if !kind.is_condition() || origin(expr).as_name_expr().is_some_and(is_number) {
            if !expr.is_name_expr() || under == Form::Masks {
                return Err(self.no_condition(expr));
            }
            let quoted = self.source.quote(expr);
            self.sound.doubt = Some(format!(
                "{quoted} is a number that is compared with nothing; compare it with `>`, `<` or `==`"
            ));
        }
        Ok(kind)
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
                let definitions = (self.definitions)();
                if definitions.has(&name.id) || self.grammar.given().all(|given| *name.id != *given) {
                    self.sound.names.push(name.id.to_string());
                }
                Ok(definitions.kind_of(&name.id))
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
            Expr::BoolOp(logic) => self.joined(Form::Logic, expr, &logic.values),
            Expr::If(choice) => {
                self.require(Form::Conditionals, expr)?;
                self.condition(&choice.test, Form::Logic)?;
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

    fn joined<'e>(
        &mut self,
        by: Form,
        whole: impl Ranged,
        conditions: impl IntoIterator<Item = &'e Expr>,
    ) -> Checked<'g> {
        self.require(by, whole)?;
        let kinds = conditions
            .into_iter()
            .map(|condition| self.condition(condition, by))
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
                return self.joined(Form::Masks, binary, [&*binary.left, &binary.right]);
            }
            Add | Sub | Mult | Div | FloorDiv | Mod | Pow => self.require(Form::Arithmetic, binary)?,
            BitXor => {
                return refuse(
                    self.source,
                    "`^` is not allowed; write `**` for a power, or `!=` between two comparisons",
                );
            }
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
        if binary.op == Add && kinds == [Kind::Truth; 2] {
            let quoted = self.source.quote(binary);
            self.sound.doubt = Some(format!(
                "on columns, the `+` in {quoted} means `or`; to count, multiply the first by 1"
            ));
        }
        Ok(match kinds {
            _ if kinds.iter().any(|kind| kind.varies()) => Kind::Value,
            [Kind::Whole, Kind::Whole] if !matches!(binary.op, Div | Pow) => Kind::Whole,
            _ => Kind::Fraction,
        })
    }

    fn unary(&mut self, unary: &ExprUnaryOp) -> Checked<'g> {
        match unary.op {
            UnaryOp::Not => self.joined(Form::Logic, unary, [&*unary.operand]),
            UnaryOp::Invert => {
                self.require(Form::Masks, unary)?;
                if matches!(
                    self.condition(&unary.operand, Form::Masks)?,
                    Kind::LooseTruth | Kind::LooseUnknown
                ) {
                    let quoted = self.source.quote(&*unary.operand);
                    return Err(Refusal::new(format!(
                        "`~` cannot negate {quoted}; write the opposite comparison, or shift it with `fill_value=False`"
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
        let is_test_of_truth = compare.comparators.iter().all(Expr::is_boolean_literal_expr);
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
            if !is_test_of_truth
                && side.as_bool_op_expr().is_some_and(|logic| logic.values.iter().any(Expr::is_name_expr))
            {
                let quoted = self.source.quote(compare);
                return Err(Refusal::new(format!(
                    "{quoted} does not compare each of the names; write each comparison in full"
                )));
            }
            let kind = self.kind(side)?;
            varies |= !(takes_text && kind == Kind::Text) && self.as_operand(kind, side)?.varies();
        }
        Ok(if varies { Kind::Truth } else { Kind::LooseTruth })
    }
}
