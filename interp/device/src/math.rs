//! Gives each function the arithmetic that it was compiled for, as nvcc's options would.

use inkwell::attributes::AttributeLoc;
use inkwell::intrinsics::Intrinsic;
use inkwell::module::Module;
use inkwell::values::{FastMathFlags, FunctionValue, InstructionOpcode};

use crate::Result;
use warplit_llvm::target;
use warplit_llvm::value::Value;

/// The marks on a function. With none, it has nvcc's defaults.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Mode {
    flush_to_zero: bool,
    approximate_division: bool,
    approximate_square_root: bool,
    no_fusion: bool,
    pub(crate) fast_functions: bool,
}

impl Mode {
    pub(crate) fn of(function: FunctionValue) -> Self {
        let has = |mark| {
            function
                .get_string_attribute(AttributeLoc::Function, mark)
                .is_some()
        };
        Self {
            flush_to_zero: has(target::FLUSH_TO_ZERO),
            approximate_division: has(target::APPROXIMATE_DIVISION),
            approximate_square_root: has(target::APPROXIMATE_SQUARE_ROOT),
            no_fusion: has(target::NO_FUSION),
            fast_functions: has(target::FAST_FUNCTIONS),
        }
    }

    /// Rewrites a function of the user's.
    pub(crate) fn apply<'c>(self, module: &Module<'c>, function: FunctionValue<'c>) -> Result<()> {
        if self.flush_to_zero {
            let flush = module
                .get_context()
                .create_string_attribute("denormal-fp-math-f32", "preserve-sign,preserve-sign");
            function.add_attribute(AttributeLoc::Function, flush);
        }
        if !self.approximate_division {
            return Ok(());
        }
        for step in Value::of(function).instructions() {
            if step.instruction().get_opcode() == InstructionOpcode::FDiv
                && step.kind() == module.get_context().f32_type().into()
            {
                self.approximate(module, step)?;
            }
        }
        Ok(())
    }

    /// Rewrites a function of libdevice, which asks about the mode through calls.
    pub(crate) fn apply_to_libdevice<'c>(
        self,
        module: &Module<'c>,
        function: FunctionValue<'c>,
    ) -> Result<()> {
        use InstructionOpcode::{FAdd, FMul, FSub};
        for step in Value::of(function).instructions() {
            // nvcc fuses libdevice's arithmetic like any other, and its results depend on that.
            if !self.no_fusion && matches!(step.instruction().get_opcode(), FAdd | FSub | FMul) {
                allow(step, FastMathFlags::AllowContract);
            } else if let Some(answer) = self.answer(step) {
                let number = module.get_context().i32_type();
                step.replace_uses(Value::of(number.const_int(answer.into(), false)));
                step.remove();
            }
        }
        self.apply(module, function)
    }

    fn answer(self, step: Value) -> Option<bool> {
        let mut question = step.calls("__nvvm_reflect").then(|| step.operands()[0])?;
        while !question.is_variable() {
            question = *question.operands().first()?;
        }
        match question.c_string()?.as_str() {
            "__CUDA_FTZ" => Some(self.flush_to_zero),
            "__CUDA_PREC_DIV" => Some(!self.approximate_division),
            "__CUDA_PREC_SQRT" => Some(!self.approximate_square_root),
            _ => None,
        }
    }

    /// LLVM's approximate division is `div.approx`, which nvcc keeps for `--use_fast_math`.
    fn approximate<'c>(self, module: &Module<'c>, division: Value<'c>) -> Result<()> {
        let operands: Vec<_> = division.operands().into_iter().map(Value::basic).collect();
        let dividend = operands[0].into_float_value().get_constant();
        if self.fast_functions || dividend.is_some_and(|(number, _)| number == 1.0) {
            allow(division, FastMathFlags::ApproxFunc);
            return Ok(());
        }
        let name = match self.flush_to_zero {
            true => "llvm.nvvm.div.full.ftz",
            false => "llvm.nvvm.div.full",
        };
        let full = Intrinsic::find(name)
            .and_then(|full| full.get_declaration(module, &[]))
            .expect("LLVM has this intrinsic");
        let builder = module.get_context().create_builder();
        builder.position_before(&division.instruction());
        let call = builder
            .build_call(full, &[operands[0].into(), operands[1].into()], "")
            .map_err(warplit_llvm::Error::from)?;
        division.replace_uses(Value::of(call));
        division.remove();
        Ok(())
    }
}

/// In an optimised module. LLVM would fuse a product into a sum even if something else uses it
/// rounded. nvcc does not, and libdevice's `powf` relies on that.
pub(crate) fn keep_rounded_products(module: &Module) -> warplit_llvm::Result<()> {
    use InstructionOpcode::{FAdd, FMul, FSub};
    let opcode = |step: &Value| step.instruction().get_opcode();
    let is_sum = |user: &Value| matches!(opcode(user), FAdd | FSub);
    let builder = module.get_context().create_builder();
    let functions = module.get_functions().map(Value::of);
    for product in functions
        .flat_map(Value::instructions)
        .filter(|step| opcode(step) == FMul)
    {
        let users = product.users();
        if users.iter().any(is_sum) && !users.iter().all(is_sum) {
            // A flag cannot be taken away, so the product is made again with none.
            builder.position_before(&product.instruction());
            let factors = product.operands();
            let rounded = builder.build_binop(FMul, factors[0].basic(), factors[1].basic(), "")?;
            product.replace_uses(Value::of(rounded));
            product.remove();
        }
    }
    Ok(())
}

/// Adds to the flags of an arithmetic instruction.
fn allow(step: Value, flags: FastMathFlags) {
    _ = step.instruction().set_fast_math_flags(flags);
}
