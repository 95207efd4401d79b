//! Quoted strings, heredocs, and the strings of the JSON syntax.

use std::ops::Range;

use super::{INVALID_BYTE, Parsed, Parser, trimmed};
use crate::syntax::For;
use crate::{Expr, Value};

#[derive(Clone, Copy, PartialEq)]
enum Form<'a> {
    Quoted,
    Heredoc(&'a str),
    /// Runs to the end of the text.
    Bare,
}

enum Token {
    /// At most one line, because `~` strips no further than that.
    Text(String, Range<usize>),
    Value(Expr),
    If(Expr),
    Else,
    EndIf,
    For(Box<For>),
    EndFor,
}

type Tokens = std::vec::IntoIter<Token>;

impl<'a> Parser<'a> {
    /// Takes the text up to the next character that may mean more than itself in a template.
    fn plain_text(&mut self) -> &'a str {
        let is_plain = |byte: &u8| {
            !matches!(byte, b'"' | b'$' | b'%' | b'\\' | b'\n') && char::from(*byte) != INVALID_BYTE
        };
        let rest = self.rest();
        let length = rest.bytes().take_while(is_plain).count();
        self.at += length;
        &rest[..length]
    }

    /// Starts after the opening quote.
    pub(super) fn quoted(&mut self) -> Parsed<Expr> {
        let start = self.at;
        let text = self.plain_text();
        if self.take("\"") {
            self.count()?;
            return Ok(self.string_literal(text, Some(start..start + text.len())));
        }
        self.at = start;
        self.tokens(Form::Quoted)
            .and_then(|tokens| self.template(tokens))
    }

    pub(super) fn bare_template(&mut self) -> Parsed<Expr> {
        self.tokens(Form::Bare)
            .and_then(|tokens| self.template(tokens))
    }

    /// Starts after `<<`.
    pub(super) fn heredoc(&mut self) -> Parsed<Expr> {
        let is_indented = self.take("-");
        let marker = self.name()?;
        if !(self.take("\n") || self.take("\r\n")) {
            return self.expected("a new line after the heredoc's marker");
        }
        let mut tokens = self.tokens(Form::Heredoc(marker))?;
        if is_indented {
            unindent(&mut tokens);
        }
        self.template(tokens)
    }

    fn tokens(&mut self, form: Form) -> Parsed<Vec<Token>> {
        let line = self.line();
        let mut tokens = Vec::new();
        let mut strips = false;
        while !self.template_ends(form, line)? {
            self.count()?;
            let is_value = self.take("${");
            if is_value || self.take("%{") {
                if let (true, Some(Token::Text(text, _))) = (self.take("~"), tokens.last_mut()) {
                    text.truncate(text.trim_end().len());
                }
                tokens.push(self.nested(true, |parser| {
                    let token = if is_value {
                        parser.expression().map(Token::Value)
                    } else {
                        parser.directive()
                    }?;
                    strips = parser.eat("~");
                    parser.require("}").map(|()| token)
                })?);
            } else {
                let start = self.at;
                let text = self.literal(form)?;
                tokens.push(Token::Text(
                    if std::mem::take(&mut strips) {
                        text.trim_start().to_owned()
                    } else {
                        text
                    },
                    start..self.at,
                ));
            }
        }
        Ok(tokens)
    }

    fn template_ends(&mut self, form: Form, line: usize) -> Parsed<bool> {
        let rest = self.rest();
        match form {
            Form::Bare => Ok(rest.is_empty()),
            Form::Quoted if rest.is_empty() || rest.starts_with('\n') => {
                self.fail("this string is never closed")
            }
            Form::Quoted => Ok(self.take("\"")),
            Form::Heredoc(_) if rest.is_empty() => {
                self.fail_at(line, "this heredoc is never closed")
            }
            Form::Heredoc(marker) if self.text[..self.at].ends_with('\n') => {
                let whole = &rest[..rest.find('\n').unwrap_or(rest.len())];
                Ok(whole.trim() == marker && self.take(whole))
            }
            Form::Heredoc(_) => Ok(false),
        }
    }

    fn literal(&mut self, form: Form) -> Parsed<String> {
        let mut text = String::new();
        loop {
            text.push_str(self.plain_text());
            let Some(next) = self.rest().chars().next() else {
                break;
            };
            match (self.rest().as_bytes(), form) {
                ([b'$', b'$', b'{', ..] | [b'%', b'%', b'{', ..], _) => {
                    text.extend([next, '{']);
                    self.at += 3;
                }
                ([b'$' | b'%', b'{', ..], _) | ([b'"' | b'\n', ..], Form::Quoted) => break,
                ([b'\\', ..], Form::Quoted) => text.push(self.escape()?),
                _ if self.is_damaged && next == INVALID_BYTE => {
                    return self.fail("the text is not UTF-8");
                }
                _ => {
                    text.push(next);
                    self.at += next.len_utf8();
                    if next == '\n' {
                        break;
                    }
                }
            }
        }
        Ok(text)
    }

    fn escape(&mut self) -> Parsed<char> {
        let rest = self.rest();
        let code = |end: usize| {
            let digits = rest
                .get(2..end)
                .filter(|digits| digits.bytes().all(|byte| byte.is_ascii_hexdigit()))?;
            Some((char::from_u32(u32::from_str_radix(digits, 16).ok()?)?, end))
        };
        let escaped = match rest.as_bytes().get(1) {
            Some(b'n') => Some(('\n', 2)),
            Some(b'r') => Some(('\r', 2)),
            Some(b't') => Some(('\t', 2)),
            Some(byte @ (b'"' | b'\\')) => Some((char::from(*byte), 2)),
            Some(b'u') => code(6),
            Some(b'U') => code(10),
            _ => None,
        };
        let Some((character, length)) = escaped else {
            return self.fail("this is not an escape sequence: write a backslash as two");
        };
        self.at += length;
        Ok(character)
    }

    fn directive(&mut self) -> Parsed<Token> {
        Ok(match self.name()? {
            "if" => Token::If(self.expression()?),
            "else" => Token::Else,
            "endif" => Token::EndIf,
            "for" => Token::For(self.for_head()?),
            "endfor" => Token::EndFor,
            _ => {
                return self.fail("a template directive is one of if, else, endif, for and endfor");
            }
        })
    }

    fn template(&mut self, mut tokens: Vec<Token>) -> Parsed<Expr> {
        // "${x}" is x itself, whatever its type.
        if let [Token::Value(expr)] = &mut tokens[..] {
            return Ok(std::mem::replace(expr, Expr::constant(Value::NULL)));
        }
        match self.section(&mut tokens.into_iter())? {
            (template, None) => Ok(template),
            _ => self.fail("a template directive is closed, and was never opened"),
        }
    }

    /// The parts up to a closing directive, and that directive.
    fn section(&mut self, tokens: &mut Tokens) -> Parsed<(Expr, Option<Token>)> {
        let (mut parts, mut text) = (Vec::new(), String::new());
        let mut range: Option<Range<usize>> = None;
        let end = loop {
            let part = match tokens.next() {
                Some(Token::Text(more, written)) => {
                    range.get_or_insert(written.clone()).end = written.end;
                    text.push_str(&more);
                    continue;
                }
                Some(Token::Value(expr)) => expr,
                Some(Token::If(condition)) => {
                    self.nested(true, |parser| parser.if_section(condition, tokens))?
                }
                Some(Token::For(each)) => {
                    self.nested(true, |parser| parser.for_section(each, tokens))?
                }
                end => break end,
            };
            parts.extend([
                self.string_literal(&std::mem::take(&mut text), range.take()),
                part,
            ]);
        };
        let last = self.string_literal(&text, range);
        if parts.is_empty() {
            return Ok((last, end));
        }
        parts.push(last);
        parts.retain(|part| part.as_literal() != Some(""));
        Ok((Expr::Template(trimmed(parts)), end))
    }

    fn if_section(&mut self, condition: Expr, tokens: &mut Tokens) -> Parsed<Expr> {
        let (then, end) = self.section(tokens)?;
        let (otherwise, end) = match end {
            Some(Token::Else) => self.section(tokens)?,
            end => (Expr::constant(Value::string("")), end),
        };
        match end {
            Some(Token::EndIf) => Ok(Expr::Conditional(Box::new([condition, then, otherwise]))),
            _ => self.fail("an if directive has no endif"),
        }
    }

    fn for_section(&mut self, mut each: Box<For>, tokens: &mut Tokens) -> Parsed<Expr> {
        let (body, Some(Token::EndFor)) = self.section(tokens)? else {
            return self.fail("a for directive has no endfor");
        };
        each.value = body;
        Ok(Expr::Join(Expr::For(each).into()))
    }
}

/// Takes from each line as much indent as the least indented one has. Blank lines neither count nor change.
fn unindent(tokens: &mut [Token]) {
    let (mut least, mut starts_line, mut lines) = (usize::MAX, true, Vec::new());
    for token in tokens {
        let Token::Text(text, _) = token else {
            least = if std::mem::take(&mut starts_line) {
                0
            } else {
                least
            };
            continue;
        };
        let is_first = std::mem::replace(&mut starts_line, text.ends_with('\n'));
        if is_first && !(starts_line && text.trim().is_empty()) {
            least = least.min(text.chars().take_while(|c| c.is_whitespace()).count());
            lines.push(text);
        }
    }
    for line in lines {
        *line = line.chars().skip(least).collect();
    }
}
