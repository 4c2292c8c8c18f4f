//! The pure operators that the IR and the netlist share. All are total: none traps and none is undefined.

/// Operands have the result's width unless a variant says otherwise. Floats are their IEEE 754 bits; they round to
/// nearest even, keep subnormals, and give the one quiet NaN of [`FloatFormat::nan`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Operator {
    Add,
    Sub,
    /// Operands of any width, zero-extended to the result's.
    Mul,
    /// Operands of any width, sign-extended to the result's.
    SMul,
    /// Division by zero gives all ones.
    UDiv,
    /// The remainder by zero is the dividend.
    URem,
    /// `UDiv` of the magnitudes, negated if the signs differ.
    SDiv,
    /// `URem` of the magnitudes, with the dividend's sign.
    SRem,
    And,
    Or,
    Xor,
    Not,
    /// The count has any width. One at or above the result's width shifts every bit out.
    Shl,
    LShr,
    AShr,
    Eq,
    ULt,
    SLt,
    /// `(condition, if_set, if_clear)`.
    Select,
    /// The bits from this one upwards.
    Slice(u32),
    /// Any number of operands, the lowest bits first.
    Concat,
    ZExt,
    SExt,
    LeadingZeros,
    CountOnes,
    /// A function of an RTL library.
    Rtl(crate::rtl::FunctionId),
    FAdd,
    FMul,
    FDiv,
    FSqrt,
    /// `a * b + c`, rounded once.
    Fma,
    /// Comparisons are false if either operand is a NaN.
    FEq,
    FLt,
    FLe,
    /// Between float formats.
    FConvert,
    SToF,
    UToF,
    /// Towards zero and saturating; a NaN gives 0.
    FToS,
    FToU,
    /// As hard floating-point blocks compute: a subnormal operand is a zero of its sign, and so is a result that,
    /// rounded to all its digits, is below the least normal.
    FAddFlush,
    FMulFlush,
    /// `FAddFlush` of `FMulFlush(a, b)` and `c`.
    FMulAddFlush,
}

impl Operator {
    pub fn is_commutative(self) -> bool {
        use Operator::*;
        matches!(self, Add | Mul | SMul | And | Or | Xor | Eq | FAdd | FMul | FEq | FAddFlush | FMulFlush)
    }

    pub fn is_float(self) -> bool {
        self >= Operator::FAdd
    }

    /// The operator that it is, apart from subnormals. `FMulAddFlush` has none.
    pub fn unflushed(self) -> Option<Self> {
        match self {
            Operator::FAddFlush => Some(Operator::FAdd),
            Operator::FMulFlush => Some(Operator::FMul),
            _ => None,
        }
    }

    pub fn is_division(self) -> bool {
        use Operator::*;
        matches!(self, UDiv | URem | SDiv | SRem)
    }

    /// Whether it only rearranges bits.
    pub fn is_wiring(self) -> bool {
        matches!(self, Operator::Slice(_) | Operator::Concat | Operator::ZExt | Operator::SExt)
    }

    pub fn is_shift(self) -> bool {
        matches!(self, Operator::Shl | Operator::LShr | Operator::AShr)
    }

    /// The name in the IR's text form and in generated Verilog.
    pub fn name(self) -> String {
        match self {
            Operator::Slice(low) => format!("slice{low}"),
            Operator::Rtl(id) => format!("rtl{id}"),
            _ => format!("{self:?}").to_lowercase(),
        }
    }

    /// Whether operands of these widths can give a result of `width`.
    pub fn accepts(self, args: &[u32], width: u32) -> bool {
        use Operator::*;
        let float = |width: u32| matches!(width, 16 | 32 | 64);
        let alike = |count: usize| args.len() == count && args.iter().all(|&arg| arg == width);
        width > 0
            && match (self, args) {
                (Add | Sub | UDiv | URem | SDiv | SRem | And | Or | Xor, _) => alike(2),
                (Not | LeadingZeros | CountOnes, _) => alike(1),
                (Mul | SMul, &[a, b]) => a <= width && b <= width,
                (Shl | LShr | AShr, &[a, _]) => a == width,
                (Eq | ULt | SLt, &[a, b]) => a == b && width == 1,
                (Select, &[condition, a, b]) => condition == 1 && a == width && b == width,
                (Slice(low), &[a]) => low + width <= a,
                (Rtl(id), &[a]) => a == id.get().module.operand_width() && width == id.get().module.output.1,
                (Concat, _) => args.iter().sum::<u32>() == width,
                (ZExt | SExt, &[a]) => a <= width,
                (FAdd | FMul | FDiv | FAddFlush | FMulFlush, _) => alike(2) && float(width),
                (FSqrt, _) => alike(1) && float(width),
                (Fma | FMulAddFlush, _) => alike(3) && float(width),
                (FEq | FLt | FLe, &[a, b]) => a == b && float(a) && width == 1,
                (FConvert, &[a]) => float(a) && float(width),
                (SToF | UToF, &[a]) => a <= 64 && float(width),
                (FToS | FToU, &[a]) => float(a) && width <= 64,
                _ => false,
            }
    }
}

/// The field widths of an IEEE 754 binary format.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct FloatFormat {
    pub exponent: u32,
    pub fraction: u32,
}

impl FloatFormat {
    pub fn of_width(width: u32) -> Self {
        let exponent = match width {
            16 => 5,
            32 => 8,
            64 => 11,
            _ => panic!("no float format has {width} bits"),
        };
        Self { exponent, fraction: width - 1 - exponent }
    }

    pub fn bias(self) -> u64 {
        (1 << (self.exponent - 1)) - 1
    }

    pub fn infinity(self) -> u64 {
        ((1 << self.exponent) - 1) << self.fraction
    }

    pub fn nan(self) -> u64 {
        self.infinity() | 1 << (self.fraction - 1)
    }
}
