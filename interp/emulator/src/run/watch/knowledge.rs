//! A vector clock with room for every thread of a grid.
//!
//! It is a Patricia tree whose copies share their nodes, so a join costs only as much as the two
//! clocks differ. A flat one would make a counter that N blocks add to cost N² steps.

use std::sync::Arc;

enum Node {
    Leaf(u32),
    /// By whether a key has the node's `bit`.
    Branch([Arc<Tree>; 2]),
}

struct Tree {
    /// What its keys have above `bit`.
    prefix: u64,
    /// The highest in which they differ; zero for a leaf.
    bit: u64,
    node: Node,
}

/// A time for each key, which is zero until one is joined in.
#[derive(Clone, Default)]
pub(super) struct Knowledge(Option<Arc<Tree>>);

fn above(key: u64, bit: u64) -> u64 {
    key & !(bit | bit.saturating_sub(1))
}

fn branch(prefix: u64, bit: u64, sides: [Arc<Tree>; 2]) -> Arc<Tree> {
    let node = Node::Branch(sides);
    Arc::new(Tree { prefix, bit, node })
}

/// Gives back one of the two wherever that has all that the other has.
fn join(one: &Arc<Tree>, other: &Arc<Tree>) -> Arc<Tree> {
    if Arc::ptr_eq(one, other) {
        return one.clone();
    }
    let (wide, narrow) = if one.bit >= other.bit {
        (one, other)
    } else {
        (other, one)
    };
    if above(narrow.prefix, wide.bit) != wide.prefix {
        let bit = 1 << (wide.prefix ^ narrow.prefix).ilog2();
        let mut sides = [wide.clone(), narrow.clone()];
        sides.sort_by_key(|side| side.prefix & bit);
        return branch(above(wide.prefix, bit), bit, sides);
    }
    let sides = match (&wide.node, &narrow.node) {
        (Node::Leaf(first), Node::Leaf(second)) if first < second => return narrow.clone(),
        (Node::Leaf(_), _) => return wide.clone(),
        (Node::Branch(first), Node::Branch(second)) if wide.bit == narrow.bit => {
            [0, 1].map(|side| join(&first[side], &second[side]))
        }
        (Node::Branch(sides), _) => {
            let (mut sides, side) = (sides.clone(), usize::from(narrow.prefix & wide.bit != 0));
            sides[side] = join(&sides[side], narrow);
            sides
        }
    };
    let has_them = |tree: &&Arc<Tree>| match &tree.node {
        Node::Branch(own) => Arc::ptr_eq(&own[0], &sides[0]) && Arc::ptr_eq(&own[1], &sides[1]),
        Node::Leaf(_) => false,
    };
    match [wide, narrow].into_iter().find(has_them) {
        Some(same) => same.clone(),
        None => branch(wide.prefix, wide.bit, sides),
    }
}

impl Knowledge {
    pub(super) fn is_empty(&self) -> bool {
        self.0.is_none()
    }

    pub(super) fn time_of(&self, key: u64) -> u32 {
        let mut next = self.0.as_ref();
        while let Some(tree) = next.filter(|tree| above(key, tree.bit) == tree.prefix) {
            match &tree.node {
                Node::Leaf(time) => return *time,
                Node::Branch(sides) => next = Some(&sides[usize::from(key & tree.bit != 0)]),
            }
        }
        0
    }

    pub(super) fn learn(&mut self, key: u64, time: u32) {
        if time > self.time_of(key) {
            self.join(&Self(Some(Arc::new(Tree {
                prefix: key,
                bit: 0,
                node: Node::Leaf(time),
            }))));
        }
    }

    pub(super) fn join(&mut self, other: &Self) {
        if let Some(theirs) = &other.0 {
            // Theirs first, so that threads which learn the same come to share it.
            self.0 = Some(join(theirs, self.0.as_ref().unwrap_or(theirs)));
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn it_agrees_with_a_flat_clock() {
        const KEYS: usize = 40;
        let key = |index: usize| (index as u64).pow(7);
        let mut seed = 1u64;
        let mut below = |limit: usize| {
            seed = seed.wrapping_mul(6364136223846793005).wrapping_add(1);
            (seed >> 33) as usize % limit
        };
        let mut clocks = vec![(Knowledge::default(), [0; KEYS]); 6];
        for step in 0..2000 {
            let (other, own) = (clocks[below(6)].clone(), &mut clocks[below(6)]);
            if below(4) == 0 {
                own.0.join(&other.0);
                own.1 = std::array::from_fn(|index| own.1[index].max(other.1[index]));
            } else {
                let (index, time) = (below(KEYS), below(step + 1) as u32);
                own.0.learn(key(index), time);
                own.1[index] = own.1[index].max(time);
            }
            assert_eq!(
                std::array::from_fn(|index| own.0.time_of(key(index))),
                own.1
            );
        }
    }
}
