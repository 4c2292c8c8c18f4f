//! Functions that the user wrote in Verilog. Hardware instantiates the module; every other engine computes its model.

use crate::{BigUint, Operator};
use std::sync::{PoisonError, RwLock};

/// A pure function with a fixed latency. Its one operand is its inputs side by side, the first in the lowest bits.
#[derive(Debug, PartialEq)]
pub struct Function {
    pub name: String,
    pub module: Module,
    /// The last step is the result.
    pub model: Vec<Step>,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Module {
    pub name: String,
    pub latency: u32,
    /// The name and width of each port.
    pub inputs: Vec<(String, u32)>,
    pub output: (String, u32),
    pub controls: Vec<(String, Control)>,
    /// The name and text of each file that it needs.
    pub files: Vec<(String, String)>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Control {
    Clock,
    ResetLow,
    /// A handshake input, which is always set because islands never stall.
    High,
    /// A handshake output.
    Unused,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Step {
    Operand,
    Const(BigUint, u32),
    /// Of earlier steps, to this width.
    Apply(Operator, Vec<usize>, u32),
}

/// Operators are plain values that need no program at hand, so each distinct function is kept for the whole process.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct FunctionId(u32);

static FUNCTIONS: RwLock<Vec<&Function>> = RwLock::new(Vec::new());

impl Function {
    pub fn intern(self) -> FunctionId {
        let mut known = FUNCTIONS.write().unwrap_or_else(PoisonError::into_inner);
        let index = known.iter().position(|&other| *other == self).unwrap_or(known.len());
        if index == known.len() {
            known.push(Box::leak(Box::new(self)));
        }
        FunctionId(index as u32)
    }

    /// Computes the model in any form of value. `apply` gets each operand with its width.
    pub fn compute<T: Clone, E>(
        &self,
        operand: T,
        constant: impl Fn(&BigUint, u32) -> T,
        apply: impl Fn(Operator, &[(T, u32)], u32) -> Result<T, E>,
    ) -> Result<T, E> {
        let mut values: Vec<(T, u32)> = Vec::new();
        for step in &self.model {
            values.push(match *step {
                Step::Operand => (operand.clone(), self.module.operand_width()),
                Step::Const(ref bits, width) => (constant(bits, width), width),
                Step::Apply(operator, ref args, width) => {
                    (apply(operator, &args.iter().map(|&arg| values[arg].clone()).collect::<Vec<_>>(), width)?, width)
                }
            });
        }
        Ok(values.pop().expect("a model has a result").0)
    }

    pub(crate) fn evaluate(&self, operand: &BigUint) -> BigUint {
        let apply = |operator: Operator, args: &[(BigUint, u32)], width| {
            let args: Vec<_> = args.iter().map(|(bits, width)| (bits, *width)).collect();
            Ok::<_, std::convert::Infallible>(operator.evaluate(&args, width))
        };
        let Ok(result) = self.compute(operand.clone(), |bits, _| bits.clone(), apply);
        result
    }
}

impl Module {
    pub fn operand_width(&self) -> u32 {
        self.inputs.iter().map(|(_, width)| width).sum()
    }
}

impl FunctionId {
    pub fn get(self) -> &'static Function {
        FUNCTIONS.read().unwrap_or_else(PoisonError::into_inner)[self.0 as usize]
    }

    /// The inverse of its `Display`.
    pub fn parse(number: &str) -> Option<Self> {
        let count = FUNCTIONS.read().unwrap_or_else(PoisonError::into_inner).len();
        number.parse().ok().filter(|&index: &u32| (index as usize) < count).map(Self)
    }
}

impl std::fmt::Display for FunctionId {
    fn fmt(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result {
        self.0.fmt(out)
    }
}
