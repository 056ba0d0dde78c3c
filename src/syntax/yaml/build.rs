//! From the YAML parser's events to trees that know their place in the reply.

use std::borrow::Cow;
use std::ops::Range;

use foldhash::{HashMap, HashSet};
use saphyr_parser::{Event, Marker, Parser, ScalarStyle, ScanError, Span, StrInput, Tag};

use super::mend::Mended;
use super::offsets::Offsets;
use super::{aliases, line, scalar};
use crate::report::Code;
use crate::support::limits::Limits;
use crate::support::text::{clip, indent_of, line_end};
use crate::syntax::escapes::warn_if_swallowed;
use crate::syntax::parsed::{Notes, Parsed, Unreadable};
use crate::tree::{Data, Member, Node, Object, Origin, Style};

pub(super) fn documents<'a>(
    reply: &'a str,
    range: Range<usize>,
    mended: Option<&Mended>,
    doubting: bool,
    notes: Notes,
    limits: &Limits,
) -> Result<Vec<Parsed<'a>>, Unreadable> {
    let yaml = mended.map_or(&reply[range.clone()], |mended| &mended.text);
    let mut builder = Builder {
        reply,
        start: range.start,
        mended,
        events: Parser::new_from_str(yaml),
        offsets: Offsets::new(yaml),
        anchors: HashMap::default(),
        used_anchors: None,
        doubting,
        notes,
        limits,
    };
    let mut documents = Vec::new();
    loop {
        match builder.next()? {
            (Event::StreamEnd, _) => return Ok(documents),
            (Event::StreamStart | Event::DocumentStart(_) | Event::DocumentEnd | Event::Nothing, _) => {}
            (event, span) => {
                let root = builder.node(event, span, 0)?;
                if !root.is_null() {
                    documents.push(Parsed {
                        root,
                        span: range.clone(),
                        notes: std::mem::take(&mut builder.notes),
                    });
                }
            }
        }
    }
}

struct Builder<'a, 'y> {
    reply: &'a str,
    start: usize,
    mended: Option<&'y Mended>,
    events: Parser<'y, StrInput<'y>>,
    offsets: Offsets<'y>,
    anchors: HashMap<usize, Node<'a>>,
    used_anchors: Option<HashSet<usize>>,
    doubting: bool,
    notes: Notes,
    limits: &'y Limits,
}

impl<'a, 'y> Builder<'a, 'y> {
    #[inline(always)]
    fn offset(&mut self, marker: Marker) -> usize {
        let offset = self.offsets.of(marker);
        self.reply
            .floor_char_boundary(self.mended.map_or(self.start + offset, |mended| mended.in_reply(offset)))
    }

    #[inline(always)]
    fn next(&mut self) -> Result<(Event<'y>, Span), Unreadable> {
        match self.events.next_event() {
            Some(Ok(event)) => Ok(event),
            Some(Err(error)) => Err(self.explain(&error)),
            None => Ok((Event::StreamEnd, Span::default())),
        }
    }

    #[cold]
    fn explain(&mut self, error: &ScanError) -> Unreadable {
        let at = self.offset(*error.marker());
        if error.info().contains("recursion limit") {
            return Unreadable::too_deep(at, self.limits);
        }
        if let Some(colon) = self.reply[self.start..line_end(self.reply, at)].rfind(":\u{a0}") {
            let message = "invalid YAML: a no-break space follows this colon; use a plain space";
            return Unreadable::syntax(self.start + colon, message);
        }
        let start = self.reply[..at].rfind('\n').map_or(0, |newline| newline + 1);
        let line = clip(self.reply[start..line_end(self.reply, at)].trim(), 60);
        let is_past_end = self.offsets.of(*error.marker()) >= self.offsets.yaml.trim_end().len();
        let place = match &*line {
            _ if is_past_end => " at its end".into(),
            "" => String::new(),
            line => format!(" at `{line}`"),
        };
        Unreadable::syntax(at, format!("invalid YAML{place}: {}", error.info()))
    }

    fn is_used(&mut self, anchor: usize, at: usize) -> Result<bool, Unreadable> {
        if self.used_anchors.is_none() {
            let used = aliases::used_anchors(self.offsets.yaml, self.limits);
            self.used_anchors = Some(used.map_err(|message| Unreadable::limit(at, message))?);
        }
        Ok(self.used_anchors.as_ref().is_some_and(|used| used.contains(&anchor)))
    }

    fn node(&mut self, event: Event<'y>, span: Span, depth: usize) -> Result<Node<'a>, Unreadable> {
        let start = self.offset(span.start);
        let (anchor, tag) = match &event {
            Event::Scalar(_, _, anchor, tag) => (*anchor, tag.as_deref()),
            Event::SequenceStart(..) | Event::MappingStart(..) if depth >= self.limits.depth => {
                return Err(Unreadable::too_deep(start, self.limits));
            }
            Event::SequenceStart(anchor, tag) | Event::MappingStart(anchor, tag) => (*anchor, tag.as_deref()),
            _ => (0, None),
        };
        let is_string = tag.map(|tag| is_string_tag(tag, start)).transpose()?.unwrap_or(false);
        let used = anchor != 0 && self.is_used(anchor, start)?;
        let node = match event {
            Event::Scalar(text, style, ..) => {
                if anchor != 0 && !used && style == ScalarStyle::Plain {
                    let message = "the word after `&` was read as a YAML anchor; quote the value to keep it";
                    self.notes.warn(Code::SwallowedAnchor, start, message.into());
                }
                let end = self.offset(span.end).max(start);
                self.scalar(text, style, is_string, start..end)
            }
            Event::SequenceStart(..) => self.list(start, depth + 1)?,
            Event::MappingStart(..) => self.mapping(start, depth + 1)?,
            Event::Alias(anchor) if self.anchors.contains_key(&anchor) => self.anchors[&anchor].clone(),
            _ => return Err(Unreadable::syntax(start, "invalid YAML: an alias refers to itself")),
        };
        if used {
            self.anchors.insert(anchor, node.clone());
        }
        Ok(node)
    }

    /// The text of a scalar, borrowed from the reply where it reads the same.
    fn text(&self, text: Cow<'y, str>, span: &Range<usize>) -> Cow<'a, str> {
        match &self.reply[span.clone()] {
            written if written == text => Cow::Borrowed(written),
            _ => Cow::Owned(text.into_owned()),
        }
    }

    fn scalar(
        &mut self,
        text: Cow<'y, str>,
        style: ScalarStyle,
        is_string: bool,
        span: Range<usize>,
    ) -> Node<'a> {
        let Range { start, end } = span;
        if let Some((text, style)) = self.mended.and_then(|mended| mended.unmask(self.reply, &span)) {
            return Node { data: Data::String(text), origin: Origin::new(start, end, style) };
        }
        let is_quoted = matches!(style, ScalarStyle::SingleQuoted | ScalarStyle::DoubleQuoted);
        // The parser's span runs on over a comment.
        let close = is_quoted.then(|| line::closing_quote(&self.reply[span.clone()])).flatten();
        let end = close.map_or(end, |close| start + close + 1);
        if style == ScalarStyle::DoubleQuoted {
            warn_if_swallowed(&self.reply[start..start + close.unwrap_or(0)], start, &mut self.notes);
        }
        if style != ScalarStyle::Plain || is_string {
            return Node {
                data: Data::String(text.into_owned().into()),
                origin: Origin::new(start, end, Style::Settled),
            };
        }
        if text.is_empty() {
            return Data::Null.into();
        }
        let node = scalar::resolve(self.text(text, &span), start, end);
        self.notes.has_unrepresentable |= node.origin.style == Style::Unrepresentable;
        if let Some(comment) = self.tight_comment(end).filter(|_| node.as_str().is_some()) {
            self.warn_of_comment(start, comment);
        }
        node
    }

    /// A comment after `end` with no space after its `#`: more often an issue number or a colour.
    fn tight_comment(&self, end: usize) -> Option<Range<usize>> {
        let hash = end + indent_of(self.reply.get(end..)?);
        let is_tight = self.reply[hash..].strip_prefix('#')?.starts_with(|next: char| !next.is_whitespace());
        is_tight.then(|| hash..hash + self.reply[hash..line_end(self.reply, hash)].trim_end().len())
    }

    fn warn_of_comment(&mut self, at: usize, comment: Range<usize>) {
        let lost = clip(&self.reply[comment], 40);
        self.notes.warn(
            Code::SwallowedComment,
            at,
            format!("`{lost}` was read as a comment; quote the value to keep it"),
        );
    }

    fn list(&mut self, start: usize, depth: usize) -> Result<Node<'a>, Unreadable> {
        let (mut items, mut end) = (Vec::new(), start + 1);
        loop {
            let (event, span) = self.next()?;
            if matches!(event, Event::SequenceEnd | Event::StreamEnd) {
                return Ok(Node::read_at(Data::List(items), start, end));
            }
            let item = scalar::as_item(self.node(event, span, depth)?, self.reply);
            let written = item.origin.written(self.reply).unwrap_or_default();
            if span.start.line() != span.end.line()
                && self.doubting
                && written.lines().any(|text| line::Line::new(text).is_item())
            {
                return Err(Unreadable::syntax(start, "invalid YAML: this item runs on over the next"));
            }
            end = end.max(item.origin.end as usize);
            items.push(item);
        }
    }

    fn mapping(&mut self, start: usize, depth: usize) -> Result<Node<'a>, Unreadable> {
        let (mut object, mut merged) = (Object::with_capacity(4), Vec::new());
        let (mut first, mut end) = (None, start + 1);
        let is_flow = self.reply[start..].starts_with('{');
        loop {
            let (event, span) = self.next()?;
            let at = self.offset(span.start);
            let key_span = at..self.offset(span.end).max(at);
            let (key, is_merge) = match event {
                Event::MappingEnd | Event::StreamEnd => break,
                Event::Scalar(text, style, 0, None) if !text.is_empty() || style != ScalarStyle::Plain => {
                    let is_merge = style == ScalarStyle::Plain && text == "<<";
                    (self.text(text, &key_span), is_merge)
                }
                _ => return Err(Unreadable::syntax(at, "invalid YAML: a key must be plain or quoted text")),
            };
            let (event, span) = self.next()?;
            let mut value = self.node(event, span, depth)?;
            if value.origin.at().is_none() {
                value = self.absent_value(key_span, is_flow)?;
            }
            // Where a list is not indented under its key, the parser places it after its first dash.
            let before = self.reply[..value.origin.start as usize].trim_end_matches(' ').strip_suffix('-');
            if let Some(before) = before
                .filter(|before| value.as_list().is_some() && before.trim_end_matches(' ').ends_with('\n'))
            {
                value.origin.start = before.len() as u32;
            }
            first.get_or_insert(at);
            end = end.max(value.origin.end as usize);
            if is_merge {
                merged.push((at, value));
            } else {
                self.notes.insert(&mut object, Member::new(key, value).written_at(Some(at as u32)));
            }
        }
        for (at, sources) in merged {
            self.merge(&mut object, at, sources)?;
        }
        let start = if is_flow { start } else { first.unwrap_or(start) };
        Ok(Node::read_at(Data::Object(object), start, end))
    }

    fn absent_value(&mut self, key: Range<usize>, is_flow: bool) -> Result<Node<'a>, Unreadable> {
        let colon = key.end + indent_of(&self.reply[key.end..]);
        if is_flow && !self.reply[colon..].starts_with(':') {
            let key_text = clip(&self.reply[key.clone()], 40);
            return Err(Unreadable::syntax(
                key.start,
                format!("invalid YAML: `{key_text}` has no value; quote text that holds commas or braces"),
            ));
        }
        let origin = match self.tight_comment(colon + 1) {
            Some(comment) => {
                self.warn_of_comment(comment.start, comment.clone());
                Origin::new(comment.start, comment.end, Style::Plain)
            }
            None => Origin::new(key.start, colon + 1, Style::Settled),
        };
        Ok(Node { data: Data::Null, origin })
    }

    /// Applies `<<`: a mapping's own keys win, then the earlier source.
    fn merge(&mut self, object: &mut Object<'a>, at: usize, sources: Node<'a>) -> Result<(), Unreadable> {
        self.notes.repair_once(Code::MergeKey, at, "<<", || "the merged keys".into());
        let sources = if let Data::List(items) = sources.data { items } else { vec![sources] };
        for source in sources {
            let Data::Object(members) = source.data else {
                return Err(Unreadable::syntax(
                    at,
                    "invalid YAML: `<<` takes a mapping or a list of mappings",
                ));
            };
            for member in members {
                if object.get(member.key()).is_none() {
                    object.push(member);
                }
            }
        }
        Ok(())
    }
}

fn is_string_tag(tag: &Tag, at: usize) -> Result<bool, Unreadable> {
    match tag.suffix.as_str() {
        "str" | "timestamp" if tag.is_yaml_core_schema() => Ok(true),
        "int" | "float" | "bool" | "null" | "seq" | "map" if tag.is_yaml_core_schema() => Ok(false),
        name => Err(Unreadable::syntax(
            at,
            format!("the YAML tag `!{}` has no meaning here; write plain data", clip(name, 40)),
        )),
    }
}
