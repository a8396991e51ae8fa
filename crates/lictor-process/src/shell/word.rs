//! One word of a line, with its quotes taken off.

/// A word that means the same wherever and whenever it is read, apart from file names.
#[derive(Clone, Debug)]
pub(crate) struct Word {
    /// What a program is given, unless it is a glob that matches.
    pub(crate) text: String,
    /// If it is a glob, that glob as a shell must be given it.
    pub(crate) glob: Option<String>,
    pub(super) is_quoted: bool,
}

impl Word {
    /// Nothing, if the shell would expand or split it, or shells differ about it.
    pub(super) fn read(source: &str) -> Option<Self> {
        let letters = unquote(source)?;
        let bare = String::from_iter(letters.iter().filter(|(_, quoted)| !quoted).map(|one| one.0));
        let is_list = bare.split_once('{').and_then(|(_, rest)| rest.rsplit_once('}'));
        if source.starts_with(['~', '#'])
            || is_list.is_some_and(|(inside, _)| inside.contains(',') || inside.contains(".."))
        {
            return None;
        }
        let has_class = bare.split_once('[').is_some_and(|(_, rest)| rest.contains(']'));
        let spell = |&(letter, quoted): &(char, bool)| match letter {
            '*' | '?' | '[' | ']' | '!' | '^' | '-' | ':' if !quoted => letter.to_string(),
            _ if letter.is_ascii_alphanumeric() || letter == '/' => letter.to_string(),
            _ => quote(letter.encode_utf8(&mut [0; 4])),
        };
        Some(Self {
            text: letters.iter().map(|(letter, _)| letter).collect(),
            glob: (has_class || bare.contains(['*', '?']))
                .then(|| letters.iter().map(spell).collect()),
            is_quoted: source.contains(['\'', '"', '\\']),
        })
    }

    /// As a shell must be given it.
    pub(crate) fn spelled(&self) -> String {
        self.glob.clone().unwrap_or_else(|| quote(&self.text))
    }
}

/// `text` as one word that every shell reads as it stands.
pub(crate) fn quote(text: &str) -> String {
    format!("'{}'", text.replace('\'', r"'\''"))
}

/// Each letter, and whether it was quoted.
fn unquote(source: &str) -> Option<Vec<(char, bool)>> {
    let (mut letters, mut open) = (Vec::new(), None);
    let mut rest = source.chars().peekable();
    while let Some(letter) = rest.next() {
        match (open, letter) {
            (Some(mark), _) if letter == mark => open = None,
            (Some('\''), _) => letters.push((letter, true)),
            (None, '\'' | '"') => open = Some(letter),
            // As at the end of a regular expression, where it starts nothing.
            (Some(_), '$') if rest.peek() == Some(&'"') => letters.push((letter, true)),
            (_, '$' | '`') => return None,
            (_, '\\') => match rest.next()? {
                '\n' if open.is_none() => return None,
                '\n' => {}
                next if open.is_none() || "$`\"\\".contains(next) => letters.push((next, true)),
                next => letters.extend([('\\', true), (next, true)]),
            },
            (None, _) if letter.is_ascii_control() || " |&;<>()".contains(letter) => return None,
            _ => letters.push((letter, open.is_some())),
        }
    }
    open.is_none().then_some(letters)
}
