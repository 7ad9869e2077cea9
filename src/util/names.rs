//! Comparing and sorting names.

/// A column or field name without case and punctuation, so that `gpu-id` equals `GPU_ID`.
pub fn squash(name: &str) -> String {
    name.chars().filter(|c| c.is_alphanumeric()).flat_map(char::to_lowercase).collect()
}

/// A sort key that puts `_2` before `_10`.
pub fn natural_key(name: &str) -> Vec<(usize, Vec<u8>)> {
    let runs = name.as_bytes().chunk_by(|a, b| a.is_ascii_digit() == b.is_ascii_digit());
    runs.map(|run| {
        if !run[0].is_ascii_digit() {
            return (usize::MAX, run.to_vec());
        }
        let digits: Vec<u8> = run.iter().copied().skip_while(|&digit| digit == b'0').collect();
        (digits.len(), digits)
    })
    .collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn numbers_in_names_sort_by_value() {
        let mut names = ["pmc_10/a", "pmc_2/b", "pmc_2/a", "pmc_x"];
        names.sort_by_key(|name| natural_key(name));
        assert_eq!(names, ["pmc_2/a", "pmc_2/b", "pmc_10/a", "pmc_x"]);
    }
}
