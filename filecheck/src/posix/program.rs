//! Compiles a parsed regex to the instructions that the automaton and the backtracker run.

use super::syntax::{Anchor, Node, Syntax};
use super::{ByteSet, Limit};

/// Nested counts multiply: `((a{255}){255}){255}` would take 16 million.
const MAX_OPS: usize = 1 << 22;

/// One instruction. Distances are relative, so a run of instructions can be copied.
#[derive(Clone, Copy, Debug)]
pub(super) enum Op {
    Byte(u8),
    Set(u32),
    Anchor(Anchor),
    /// Records the position: slot `2n` opens group `n`, and `2n + 1` closes it.
    Save(u32),
    /// Heads a choice or a repetition that takes this many instructions in all.
    Piece(u32),
    /// Goes on, or else skips forward.
    Fork(u32),
    Skip(u32),
    /// Goes back for another round, or else goes on.
    Again(u32),
    /// Followed by `copy` instructions that match whatever the group could have matched.
    Backreference {
        group: u8,
        copy: u32,
    },
}

#[derive(Debug, Default)]
pub(super) struct Program {
    pub(super) ops: Vec<Op>,
    pub(super) sets: Vec<ByteSet>,
}

impl Program {
    pub(super) fn compile(syntax: &Syntax) -> Result<Self, Limit> {
        let mut compiler = Compiler {
            program: Self::default(),
            syntax,
            bodies: Default::default(),
        };
        compiler.sequence(&syntax.nodes)?;
        Ok(compiler.program)
    }

    /// The bytes that the instruction at `pc` consumes, if it consumes one.
    pub(super) fn consumed_by(&self, pc: usize) -> Option<ByteSet> {
        match self.ops.get(pc)? {
            Op::Byte(byte) => Some(ByteSet::of(*byte)),
            Op::Set(set) => Some(self.sets[*set as usize]),
            _ => None,
        }
    }

    #[inline]
    pub(super) fn accepts(&self, pc: usize, byte: u8) -> bool {
        match self.ops[pc] {
            Op::Byte(wanted) => byte == wanted,
            Op::Set(set) => self.sets[set as usize].contains(byte),
            _ => false,
        }
    }

    /// The text that every match starts with.
    pub(super) fn prefix(&self) -> Vec<u8> {
        let consuming = self
            .ops
            .iter()
            .filter(|op| !matches!(op, Op::Save(_) | Op::Anchor(_)));
        consuming
            .map_while(|op| {
                if let Op::Byte(byte) = op {
                    Some(*byte)
                } else {
                    None
                }
            })
            .collect()
    }
}

struct Compiler<'a> {
    program: Program,
    syntax: &'a Syntax,
    /// The instructions of the groups that backreferences name.
    bodies: [Vec<Op>; 10],
}

impl Compiler<'_> {
    fn here(&self) -> usize {
        self.program.ops.len()
    }

    fn push(&mut self, op: Op) -> usize {
        self.program.ops.push(op);
        self.here() - 1
    }

    fn append(&mut self, ops: &[Op]) -> Result<(), Limit> {
        if self.here() + ops.len() > MAX_OPS {
            return Err(Limit::Size);
        }
        self.program.ops.extend_from_slice(ops);
        Ok(())
    }

    /// Makes the instruction at `at` span everything emitted since.
    fn patch(&mut self, at: usize, op: fn(u32) -> Op) {
        self.program.ops[at] = op((self.here() - at) as u32);
    }

    fn sequence(&mut self, nodes: &[Node]) -> Result<(), Limit> {
        nodes.iter().try_for_each(|node| self.node(node))
    }

    fn node(&mut self, node: &Node) -> Result<(), Limit> {
        match node {
            Node::Byte(byte) => self.append(&[Op::Byte(*byte)]),
            Node::Anchor(anchor) => self.append(&[Op::Anchor(*anchor)]),
            Node::Set(set) => {
                self.program.sets.push(*set);
                self.append(&[Op::Set(self.program.sets.len() as u32 - 1)])
            }
            Node::Group(number, nodes) => {
                let open = self.push(Op::Save(2 * *number as u32));
                self.sequence(nodes)?;
                if self.syntax.referenced.contains(number) {
                    self.bodies[*number] = self.program.ops[open + 1..].to_vec();
                }
                self.append(&[Op::Save(2 * *number as u32 + 1)])
            }
            Node::Choice(branches) => self.choice(branches),
            Node::Repeat { node, min, max } => {
                let start = self.here();
                self.node(node)?;
                let body = self.program.ops.split_off(start);
                self.repeat(&body, *min, *max)
            }
            Node::Backreference(group) => {
                let body = self.bodies[*group].clone();
                self.push(Op::Backreference {
                    group: *group as u8,
                    copy: body.len() as u32,
                });
                self.append(&body)
            }
        }
    }

    fn choice(&mut self, branches: &[Vec<Node>]) -> Result<(), Limit> {
        let head = self.push(Op::Piece(0));
        let mut exits = Vec::new();
        for (index, branch) in branches.iter().enumerate() {
            let fork = (index + 1 < branches.len()).then(|| self.push(Op::Fork(0)));
            self.sequence(branch)?;
            if let Some(fork) = fork {
                exits.push(self.push(Op::Skip(0)));
                self.patch(fork, Op::Fork);
            }
        }
        exits
            .into_iter()
            .for_each(|exit| self.patch(exit, Op::Skip));
        self.patch(head, Op::Piece);
        Ok(())
    }

    /// Unrolls a count into the same pieces as LLVM, since the pieces decide what groups capture.
    fn repeat(&mut self, body: &[Op], min: usize, max: Option<usize>) -> Result<(), Limit> {
        if min == 0 {
            let head = self.push(Op::Piece(0));
            let fork = self.push(Op::Fork(0));
            self.repeat(body, 1, max)?;
            // Keeps "took the body" and "skipped it" apart, as they are in LLVM's automaton.
            self.push(Op::Skip(1));
            self.patch(fork, Op::Fork);
            self.patch(head, Op::Piece);
            return Ok(());
        }
        (1..min).try_for_each(|_| self.append(body))?;
        let Some(max) = max else {
            self.push(Op::Piece(body.len() as u32 + 2));
            self.append(body)?;
            return self.append(&[Op::Again(body.len() as u32)]);
        };
        (min..max).try_for_each(|_| self.repeat(body, 0, Some(1)))?;
        self.append(body)
    }
}
