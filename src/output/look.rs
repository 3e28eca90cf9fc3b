//! Colour, and making other people's text safe to show.

use std::borrow::Cow;

use anstyle::Style;

/// Who reads a stream.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Look {
    /// A program or a file.
    Exact,
    /// A person, without colour.
    Plain,
    Colored,
}

impl Look {
    /// The style, or one that prints nothing. `{style}` starts it and `{style:#}` ends it.
    pub fn style(self, style: Style) -> Style {
        if self == Self::Colored { style } else { Style::new() }
    }
}

/// One line of text that cannot move the cursor, restyle the terminal or reorder its neighbours.
pub fn printable(text: &str) -> Cow<'_, str> {
    if !text.contains(is_control) {
        return Cow::Borrowed(text);
    }
    let picture = |c: char| match c {
        '\n' => ' ',
        '\0'..' ' if is_control(c) => char::from_u32(0x2400 + u32::from(c)).unwrap_or('\u{FFFD}'),
        _ if is_control(c) => '\u{FFFD}',
        _ => c,
    };
    text.chars().map(picture).collect()
}

/// Control characters but the tab, line separators, and overrides of the writing direction.
pub fn is_control(c: char) -> bool {
    (c.is_control() && c != '\t') || matches!(c, '\u{2028}'..='\u{202E}' | '\u{2066}'..='\u{2069}')
}
