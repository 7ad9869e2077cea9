//! Aligned columns of text for the terminal.

use unicode_width::{UnicodeWidthChar, UnicodeWidthStr};

use crate::util::escape::printable;

#[derive(Clone, Copy, PartialEq)]
pub enum Align {
    Left,
    Right,
}

/// Of every table for a terminal.
pub const WIDTH: usize = 100;
pub const GAP: usize = 2;

/// The width of each column.
pub fn widths(rows: &[Vec<String>]) -> Vec<usize> {
    let columns = rows.iter().map(Vec::len).max().unwrap_or(0);
    (0..columns).map(|column| rows.iter().filter_map(|row| Some(row.get(column)?.width())).max().unwrap_or(0)).collect()
}

/// One row, on several lines if a cell is wider than its column. Columns past `aligns` are left-aligned.
pub fn render_row(row: &[String], widths: &[usize], aligns: &[Align]) -> String {
    let cells: Vec<Vec<String>> = row.iter().zip(widths).map(|(cell, &width)| wrap(cell, width)).collect();
    let mut text = String::new();
    for line in 0..cells.iter().map(Vec::len).max().unwrap_or(0) {
        for (column, (cell, width)) in cells.iter().zip(widths).enumerate() {
            let part = cell.get(line).map_or("", String::as_str);
            let padding = " ".repeat(width.saturating_sub(part.width()));
            text.extend(if aligns.get(column) == Some(&Align::Right) { [&padding, part] } else { [part, &padding] });
            text.push_str(&" ".repeat(GAP));
        }
        text.truncate(text.trim_end_matches(' ').len());
        text.push('\n');
    }
    text
}

pub fn render(rows: &[Vec<String>], aligns: &[Align]) -> String {
    let widths = widths(rows);
    rows.iter().map(|row| render_row(row, &widths, aligns)).collect()
}

/// Rows of users' text, indented, with the widest columns wrapped so that they fit.
pub fn fitted(rows: &[Vec<String>], indent: usize) -> String {
    fitted_rows(rows, indent).concat()
}

/// As `fitted`, with the lines of each row apart.
pub fn fitted_rows(rows: &[Vec<String>], indent: usize) -> Vec<String> {
    let rows: Vec<Vec<String>> = rows.iter().map(|row| row.iter().map(|cell| printable(cell)).collect()).collect();
    let mut widths = widths(&rows);
    while indent + widths.iter().map(|width| width + GAP).sum::<usize>() > WIDTH + GAP {
        let widest = widths.iter().enumerate().max_by_key(|(_, width)| **width).map_or(0, |(column, _)| column);
        widths[widest] = (widths[widest] - 1).min(WIDTH);
    }
    let indented = |lines: String| lines.lines().map(|line| format!("{:indent$}{line}\n", "")).collect();
    rows.iter().map(|row| indented(render_row(row, &widths, &[]))).collect()
}

pub fn paragraph(text: &str, indent: usize) -> String {
    wrap(&printable(text), WIDTH - indent).iter().map(|line| format!("{:indent$}{line}\n", "")).collect()
}

/// Lines of at most `width` columns, broken at a wide gap, else at a space, else at a slash, else anywhere.
pub fn wrap(text: &str, width: usize) -> Vec<String> {
    let mut lines = Vec::new();
    let mut rest = text;
    while rest.width() > width {
        let mut used = 0;
        let mut ends = rest.char_indices().skip_while(|(at, character)| {
            used += character.width().unwrap_or(0);
            used <= width || *at == 0
        });
        let Some((limit, next)) = ends.next() else { break };
        let after_word = rest[..limit].rfind(' ').or(rest[..limit].rfind('/')).filter(|&at| at > 0).map(|at| at + 1);
        let at_gap = rest[..limit].rfind("   ").filter(|&at| at > 0);
        let cut = at_gap.or(after_word.filter(|_| next != ' ')).unwrap_or(limit);
        lines.push(rest[..cut].trim_end().to_owned());
        rest = rest[cut..].trim_start();
    }
    lines.push(rest.to_owned());
    lines
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn lines_break_at_spaces_and_else_anywhere() {
        assert_eq!(wrap("L2 Cache Hit Rate", 8), ["L2 Cache", "Hit Rate"]);
        assert_eq!(wrap("gemm   60 dispatches", 14), ["gemm", "60 dispatches"]);
        assert_eq!(wrap("Conflicts/Access", 13), ["Conflicts/", "Access"]);
        assert_eq!(wrap("abcde 堆击烘", 4), ["abcd", "e", "堆击", "烘"]);
    }
}
