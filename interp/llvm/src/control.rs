//! The branches and loops that an [`Emitter`] builds.

use inkwell::basic_block::BasicBlock;
use inkwell::values::{FunctionValue, InstructionValue};
use inkwell::{IntPredicate, builder::BuilderError};

use crate::emit::Emitter;
use crate::value::Value;

/// Of a branch that is nearly always taken, against one for the other way.
const USUAL_WEIGHT: u64 = 2000;

fn placed(built: Result<InstructionValue, BuilderError>) -> InstructionValue {
    built.expect("the builder has a position")
}

impl<'c> Emitter<'_, 'c> {
    /// The block that is being built.
    pub fn here(&self) -> BasicBlock<'c> {
        let block = self.builder().get_insert_block();
        block.expect("the builder has a position")
    }

    /// The function that is being built.
    pub fn function(&self) -> FunctionValue<'c> {
        self.here().get_parent().expect("it is in a function")
    }

    /// A new block of that function.
    pub fn block(&self) -> BasicBlock<'c> {
        self.context().append_basic_block(self.function(), "")
    }

    /// Goes on building at the end of `block`.
    pub fn enter(&self, block: BasicBlock<'c>) {
        self.builder().position_at_end(block);
    }

    /// Starts the body of `function`, and returns its parameters.
    pub fn begin(&self, function: FunctionValue<'c>) -> Vec<Value<'c>> {
        self.enter(self.context().append_basic_block(function, ""));
        self.builder().unset_current_debug_location();
        function.get_param_iter().map(Value::of).collect()
    }

    /// Ends the block.
    pub fn jump(&self, to: BasicBlock<'c>) {
        placed(self.builder().build_unconditional_branch(to));
    }

    /// Jumps to `block`, and goes on building there.
    pub fn fall_into(&self, block: BasicBlock<'c>) {
        self.jump(block);
        self.enter(block);
    }

    /// Ends the block.
    pub fn branch(
        &self,
        condition: Value<'c>,
        yes: BasicBlock<'c>,
        no: BasicBlock<'c>,
    ) -> InstructionValue<'c> {
        let condition = condition.basic().into_int_value();
        placed(self.builder().build_conditional_branch(condition, yes, no))
    }

    /// The same, where `condition` nearly always holds.
    pub fn expect(&self, condition: Value<'c>, usual: BasicBlock<'c>, rare: BasicBlock<'c>) {
        let context = self.context();
        let weight = |weight| context.i32_type().const_int(weight, false).into();
        let name = context.metadata_string("branch_weights").into();
        let weights = context.metadata_node(&[name, weight(USUAL_WEIGHT), weight(1)]);
        let branch = self.branch(condition, usual, rare);
        let outcome = branch.set_metadata(weights, context.get_kind_id("prof"));
        outcome.expect("the weights are a node");
    }

    /// Ends the block. Each case has a constant.
    pub fn switch(
        &self,
        value: Value<'c>,
        cases: &[(Value<'c>, BasicBlock<'c>)],
        otherwise: BasicBlock<'c>,
    ) {
        let number = |value: Value<'c>| value.basic().into_int_value();
        let cases: Vec<_> = cases.iter().map(|&(it, to)| (number(it), to)).collect();
        placed(
            self.builder()
                .build_switch(number(value), otherwise, &cases),
        );
    }

    /// Moves the head of a block, up to and with `last`, to a new block that takes its place and
    /// leads to the rest.
    pub fn split_after(&self, last: Value<'c>) {
        let (builder, last) = (self.builder(), last.instruction());
        let rest = last.get_parent().expect("it is in a block");
        let head = self.context().prepend_basic_block(rest, "");
        let end = rest.get_terminator().expect("the block is whole");
        builder.unset_current_debug_location();
        // Or the phis that it leads to would be told that they follow the head.
        end.remove_from_basic_block();
        rest.replace_all_uses_with(&head);
        self.enter(rest);
        builder.insert_instruction(&end, None);
        self.enter(head);
        while head.get_last_instruction() != Some(last) {
            let first = rest.get_first_instruction().expect("`last` is among them");
            first.remove_from_basic_block();
            builder.insert_instruction(&first, None);
        }
        self.jump(rest);
    }

    /// Goes on if `condition` holds, and else jumps to `otherwise`.
    pub fn go_on_if(&self, condition: Value<'c>, otherwise: BasicBlock<'c>) {
        let next = self.block();
        self.branch(condition, next, otherwise);
        self.enter(next);
    }

    /// Goes on if `condition` holds. Else it runs the code of `fail`, which must not return.
    pub fn require(&self, condition: Value<'c>, fail: impl FnOnce()) {
        let (good, bad) = (self.block(), self.block());
        self.expect(condition, good, bad);
        self.enter(bad);
        fail();
        self.unreachable();
        self.enter(good);
    }

    /// The values of `usual` where `condition` holds, as it nearly always does, else those of `rare`.
    pub fn choose(
        &self,
        condition: Value<'c>,
        usual: impl FnOnce() -> Vec<Value<'c>>,
        rare: impl FnOnce() -> Vec<Value<'c>>,
    ) -> Vec<Value<'c>> {
        let [yes, no, both] = [(); 3].map(|()| self.block());
        self.expect(condition, yes, no);
        self.enter(yes);
        let (firsts, yes) = (usual(), self.here());
        self.jump(both);
        self.enter(no);
        let (seconds, no) = (rare(), self.here());
        self.fall_into(both);
        let merge = |(first, second)| Value::of(self.phi(&[(first, yes), (second, no)]));
        firsts.into_iter().zip(seconds).map(merge).collect()
    }

    /// Runs `body` with `first`, and then with each later number below `end`.
    pub fn count(&self, first: Value<'c>, end: Value<'c>, body: impl FnOnce(Value<'c>)) {
        self.repeat(first, |index| {
            body(index);
            let next = self.add(index, self.like(index, 1));
            (next, self.compare(IntPredicate::ULT, next, end))
        });
    }

    /// Runs `body` with the position of each bit of `set`, which has at least one.
    pub fn each_bit(&self, set: Value<'c>, body: impl FnOnce(Value<'c>)) {
        self.repeat(set, |left| {
            body(self.lowest_bit(left));
            let next = self.and(left, self.add(left, self.like(left, -1)));
            (next, self.is_nonzero(next))
        });
    }

    /// The position of the lowest bit of `set`, which has at least one.
    pub fn lowest_bit(&self, set: Value<'c>) -> Value<'c> {
        let never_empty = self.constant(self.integer(1), 1);
        self.intrinsic("llvm.cttz", &[set.ty()], &[set, never_empty])
    }

    /// `body` gives the next state, and whether to run again with it.
    fn repeat(&self, first: Value<'c>, body: impl FnOnce(Value<'c>) -> (Value<'c>, Value<'c>)) {
        let (before, top, after) = (self.here(), self.block(), self.block());
        self.fall_into(top);
        let state = self.phi(&[(first, before)]);
        let (next, again) = body(Value::of(state));
        state.add_incoming(&[(&next.basic(), self.here())]);
        self.branch(again, top, after);
        self.enter(after);
    }

    /// Ends the block.
    pub fn finish(&self, result: Option<Value<'c>>) {
        let result = result.map(Value::basic);
        placed(
            self.builder()
                .build_return(result.as_ref().map(|it| it as _)),
        );
    }

    /// Ends the block.
    pub fn unreachable(&self) {
        placed(self.builder().build_unreachable());
    }
}
