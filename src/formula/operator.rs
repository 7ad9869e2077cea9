//! What operators and functions compute. NaN stands for "no value".

use crate::util::stats;

/// Works on one dispatch at a time, or on plain numbers.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Operator {
    Negate,
    Not,
    Add,
    Subtract,
    Multiply,
    Divide,
    FloorDivide,
    Modulo,
    Power,
    Less,
    LessOrEqual,
    Greater,
    GreaterOrEqual,
    Equal,
    NotEqual,
    And,
    Or,
    /// `first if second else third`.
    If,
    Smaller,
    Larger,
    Round,
    Truncate,
    NoiseClamp,
    HasValue,
}

/// Turns the values of a group into one.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Reduction {
    Mean,
    Sum,
    Min,
    Max,
    Median,
    Deviation,
    Quantile,
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Function {
    Apply(Operator),
    Reduce(Reduction),
}

/// Name, number of arguments, meaning.
pub const FUNCTIONS: [(&str, usize, Function); 13] = [
    ("AVG", 1, Function::Reduce(Reduction::Mean)),
    ("SUM", 1, Function::Reduce(Reduction::Sum)),
    ("MIN", 1, Function::Reduce(Reduction::Min)),
    ("MIN", 2, Function::Apply(Operator::Smaller)),
    ("MAX", 1, Function::Reduce(Reduction::Max)),
    ("MAX", 2, Function::Apply(Operator::Larger)),
    ("MEDIAN", 1, Function::Reduce(Reduction::Median)),
    ("STD", 1, Function::Reduce(Reduction::Deviation)),
    ("QUANTILE", 2, Function::Reduce(Reduction::Quantile)),
    ("ROUND", 2, Function::Apply(Operator::Round)),
    ("TO_INT", 1, Function::Apply(Operator::Truncate)),
    ("MOD", 2, Function::Apply(Operator::Modulo)),
    ("NOISE_CLAMP", 2, Function::Apply(Operator::NoiseClamp)),
];

/// How tightly an operator binds, as in Python.
#[derive(Debug, Clone, Copy, PartialEq, PartialOrd)]
pub enum Precedence {
    Conditional,
    Or,
    And,
    Not,
    Comparison,
    Sum,
    Product,
    Sign,
    Power,
    Atom,
}

/// Symbol, operator, its precedence, and the precedence of its right operand.
pub const INFIX: [(&str, Operator, Precedence, Precedence); 15] = {
    use Operator as O;
    use Precedence as P;
    [
        ("or", O::Or, P::Or, P::And),
        ("and", O::And, P::And, P::Not),
        ("<", O::Less, P::Comparison, P::Sum),
        ("<=", O::LessOrEqual, P::Comparison, P::Sum),
        (">", O::Greater, P::Comparison, P::Sum),
        (">=", O::GreaterOrEqual, P::Comparison, P::Sum),
        ("==", O::Equal, P::Comparison, P::Sum),
        ("!=", O::NotEqual, P::Comparison, P::Sum),
        ("+", O::Add, P::Sum, P::Product),
        ("-", O::Subtract, P::Sum, P::Product),
        ("*", O::Multiply, P::Product, P::Sign),
        ("/", O::Divide, P::Product, P::Sign),
        ("//", O::FloorDivide, P::Product, P::Sign),
        ("%", O::Modulo, P::Product, P::Sign),
        ("**", O::Power, P::Power, P::Sign),
    ]
};

impl Operator {
    /// Operands that the operator does not have are ignored.
    #[inline(always)]
    pub fn apply(self, a: f64, b: f64, c: f64) -> f64 {
        let known = |value: f64| if a.is_nan() || b.is_nan() { f64::NAN } else { value };
        let choose = |test: f64, then, otherwise| match test {
            0.0 => otherwise,
            _ if test.is_nan() => f64::NAN,
            _ => then,
        };
        let result = match self {
            Self::Negate => -a,
            Self::Not => choose(a, 0.0, 1.0),
            Self::Add => a + b,
            Self::Subtract => a - b,
            Self::Multiply => a * b,
            Self::Divide => a / b,
            Self::FloorDivide => ((a - modulo(a, b)) / b).round(),
            Self::Modulo => modulo(a, b),
            Self::Power => known(a.powf(b)),
            Self::Less => known(f64::from(a < b)),
            Self::LessOrEqual => known(f64::from(a <= b)),
            Self::Greater => known(f64::from(a > b)),
            Self::GreaterOrEqual => known(f64::from(a >= b)),
            Self::Equal => known(f64::from(a == b)),
            Self::NotEqual => known(f64::from(a != b)),
            Self::And => choose(a, b, a),
            Self::Or => choose(a, a, b),
            Self::If => choose(b, a, c),
            Self::Smaller => known(a.min(b)),
            Self::Larger => known(a.max(b)),
            Self::Round => known(round(a, b as i32)),
            Self::Truncate => a.trunc(),
            Self::NoiseClamp if a < 0.0 => 0.0,
            Self::NoiseClamp => a,
            Self::HasValue => f64::from(!a.is_nan()),
        };
        if result.is_finite() { result } else { f64::NAN }
    }

    /// `apply` for whole columns.
    pub fn apply_all(self, [a, b, c]: [&[f64]; 3], out: &mut Vec<f64>) {
        let lanes = a.iter().zip(b).zip(c);
        // Naming the common operators lets the compiler vectorize their loops.
        match self {
            Self::Add => out.extend(lanes.map(|((&a, &b), &c)| Self::Add.apply(a, b, c))),
            Self::Subtract => out.extend(lanes.map(|((&a, &b), &c)| Self::Subtract.apply(a, b, c))),
            Self::Multiply => out.extend(lanes.map(|((&a, &b), &c)| Self::Multiply.apply(a, b, c))),
            Self::Divide => out.extend(lanes.map(|((&a, &b), &c)| Self::Divide.apply(a, b, c))),
            _ => out.extend(lanes.map(|((&a, &b), &c)| self.apply(a, b, c))),
        }
    }
}

/// The remainder with the sign of the divisor.
fn modulo(a: f64, b: f64) -> f64 {
    let remainder = a % b;
    if remainder != 0.0 && (remainder < 0.0) != (b < 0.0) { remainder + b } else { remainder }
}

/// Scales, rounds half to even and scales back, as NumPy does.
fn round(value: f64, digits: i32) -> f64 {
    let scale = 10_f64.powi(digits.clamp(-300, 300).abs());
    match digits {
        ..0 => (value / scale).round_ties_even() * scale,
        _ if (value * scale).is_finite() => (value * scale).round_ties_even() / scale,
        _ => value,
    }
}

impl Reduction {
    /// `values` are finite, and may be reordered. Only a quantile uses `fraction`.
    pub fn apply(self, values: &mut [f64], fraction: f64) -> f64 {
        let result = match self {
            Self::Mean => stats::mean(values),
            Self::Sum => stats::sum(values),
            Self::Min => stats::min(values),
            Self::Max => stats::max(values),
            Self::Median => stats::median(values),
            Self::Deviation => stats::deviation(values),
            Self::Quantile => stats::quantile(values, fraction),
        };
        if result.is_finite() { result } else { f64::NAN }
    }
}
