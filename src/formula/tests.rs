use proptest::prelude::*;

use crate::formula::ast::Formula;
use crate::testing::{formulas, seeded};

#[test]
fn syntax_errors() {
    let sources =
        ["", "A +", "(A", "A B", "1.2.3", "A[x]", "SUMM(A)", "MIN(A, B, 3)", "A if B", "A ^ 2", "1 + not A", "$"];
    let shown = sources.map(|source| Formula::parse(source).unwrap_err().show(source));
    insta::assert_snapshot!(shown.join("\n"));
}

proptest! {
    #![proptest_config(seeded(1500))]

    #[test]
    fn a_formula_means_the_same_without_its_needless_parentheses(source in formulas()) {
        let formula = Formula::parse(&source).unwrap();
        prop_assert_eq!(Formula::parse(&formula.print().unwrap()).unwrap(), formula);
    }

}
