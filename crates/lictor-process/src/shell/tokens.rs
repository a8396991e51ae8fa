//! Flattens a line's tree to words and operators, or gives up.
//!
//! The tree hangs a redirection on a whole list, and takes the words after it for more targets, so
//! its shape is not used: only its kinds, and its leaves in order. Every byte is accounted for.

use super::{Word, parse, walk};

/// The nodes that only hold others.
const BRANCHES: [&str; 12] = [
    "program",
    "list",
    "pipeline",
    "subshell",
    "negated_command",
    "redirected_statement",
    "file_redirect",
    "command",
    "command_name",
    "test_command",
    "unary_expression",
    "binary_expression",
];
/// The nodes that may be a word. [`Word::read`] refuses any expansion inside one.
const WORDS: [&str; 13] = [
    "word",
    "number",
    "string",
    "raw_string",
    "concatenation",
    "file_descriptor",
    "test_operator",
    "!",
    "[",
    "]",
    "=",
    "!=",
    "-",
];
const OPERATORS: [&str; 7] = ["&&", "||", "|", ";", "&", "(", ")"];
const REDIRECTIONS: [&str; 8] = ["<", ">", ">>", ">|", ">&", "<&", "&>", "&>>"];

#[derive(Debug)]
pub(super) enum Token {
    Word(Word),
    /// One of [`OPERATORS`], or a line end.
    Operator(&'static str),
    /// The descriptor, if one is named, and one of [`REDIRECTIONS`].
    Redirection(Option<char>, &'static str),
}

pub(super) fn tokens(line: &str) -> Option<Vec<Token>> {
    let tree = parse(line).filter(|tree| !tree.root_node().has_error())?;
    let mut reader = Reader { line, read: 0, tokens: Vec::new() };
    walk(&tree, |node| {
        let is_branch = BRANCHES.contains(&node.kind());
        if !is_branch {
            let touches = reader.skip_to(node.start_byte())?;
            reader.take(node.kind(), node.end_byte(), touches)?;
        }
        Some(is_branch)
    })?;
    reader.skip_to(line.len())?;
    Some(reader.tokens)
}

struct Reader<'a> {
    line: &'a str,
    /// How many bytes are accounted for.
    read: usize,
    tokens: Vec<Token>,
}

impl Reader<'_> {
    /// Passes over blanks and line ends, and says whether there were none.
    fn skip_to(&mut self, start: usize) -> Option<bool> {
        let gap = self.line.get(self.read..start)?;
        let joined = gap.replace("\\\n", "");
        let is_blank = joined.chars().all(|letter| " \t\n".contains(letter));
        if !is_blank || joined.is_empty() != gap.is_empty() {
            return None;
        }
        if joined.contains('\n') {
            self.tokens.push(Token::Operator("\n"));
        }
        self.read = start;
        Some(gap.is_empty())
    }

    fn take(&mut self, kind: &str, end: usize, touches: bool) -> Option<()> {
        let text = self.line.get(self.read..end).filter(|text| !text.is_empty())?;
        self.read = end;
        let touched = self.tokens.last().filter(|_| touches);
        let touches_word = matches!(touched, Some(Token::Word(_)));
        let named = |names: &[&'static str]| names.iter().copied().find(|name| *name == text);
        if kind == "comment" {
            return (!touches_word && !text.contains('\n')).then_some(());
        }
        let token = if WORDS.contains(&kind) {
            Token::Word(Word::read(text).filter(|_| !touches_word)?)
        } else if matches!(touched, Some(Token::Redirection(..))) || kind != text {
            return None;
        } else if let Some(operator) = named(&OPERATORS) {
            // `((` is arithmetic to some shells.
            if operator == "(" && matches!(touched, Some(Token::Operator("("))) {
                return None;
            }
            Token::Operator(operator)
        } else {
            let operator = named(&REDIRECTIONS)?;
            let may_be_numbered = touches_word && !operator.starts_with('&');
            Token::Redirection(if may_be_numbered { self.descriptor()? } else { None }, operator)
        };
        self.tokens.push(token);
        Some(())
    }

    /// Takes back the last word if it is a descriptor's number. Shells differ about two digits.
    fn descriptor(&mut self) -> Option<Option<char>> {
        let Some(Token::Word(word)) = self.tokens.last() else { return Some(None) };
        if word.is_quoted || !word.text.bytes().all(|byte| byte.is_ascii_digit()) {
            return Some(None);
        }
        let digit = word.text.parse().ok()?;
        self.tokens.pop();
        Some(Some(digit))
    }
}
