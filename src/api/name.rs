//! How Pulumi's Python generator spells a schema name.

use super::Name;

/// Of Python 2 and 3, since the generator avoids both.
const KEYWORDS: [&str; 37] = [
    "False", "None", "True", "and", "as", "assert", "async", "await", "break", "class", "continue",
    "def", "del", "elif", "else", "except", "exec", "finally", "for", "from", "global", "if",
    "import", "in", "is", "lambda", "nonlocal", "not", "or", "pass", "print", "raise", "return",
    "try", "while", "with", "yield",
];

impl Name {
    /// Whether this is either spelling.
    pub fn is(&self, spelled: &str) -> bool {
        self.camel == spelled || self.snake == spelled
    }

    /// `sha256Hash` and `SHA256Hash` are `sha256_hash`, `podIPs` is `pod_ips`, `from` is `from_`.
    pub fn from_camel(camel: &str) -> Self {
        let mut snake = String::with_capacity(camel.len() + 4);
        let mut capitals = 0;
        for letter in camel.chars() {
            if letter.is_uppercase() {
                if capitals == 0 && !snake.is_empty() {
                    snake.push('_');
                }
                snake.extend(letter.to_lowercase());
                capitals += 1;
                continue;
            }
            if snake.is_empty() && letter.is_numeric() {
                snake.push('_');
            }
            // The last capital of an acronym begins the next word, unless the acronym is plural.
            if capitals > 1 && !letter.is_numeric() && letter != 's' {
                snake.insert(snake.floor_char_boundary(snake.len() - 1), '_');
            }
            snake.push(if letter.is_alphanumeric() { letter } else { '_' });
            capitals = 0;
        }
        if is_python_keyword(&snake) {
            snake.push('_');
        }
        Self { camel: camel.to_owned(), snake }
    }
}

/// The generator adds an underscore to such a module, parameter or property.
pub fn is_python_keyword(name: &str) -> bool {
    KEYWORDS.contains(&name)
}
