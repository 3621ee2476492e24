//! Stable sorting that is compiled once.
//!
//! The standard sorts are compiled anew for every caller, which came to a twentieth of the WebAssembly
//! module. No list that is sorted here is long enough for their speed to matter.

use std::cmp::Ordering;

pub(crate) trait Order<T> {
    fn order(&mut self)
    where
        T: Ord;

    /// Calls `key` once for each item.
    fn order_by<K: Ord>(&mut self, key: impl FnMut(&T) -> K);
}

impl<T> Order<T> for [T] {
    fn order(&mut self)
    where
        T: Ord,
    {
        let swaps = swaps(self.len(), &|one, other| self[one].cmp(&self[other]));
        swaps.into_iter().enumerate().for_each(|(to, from)| self.swap(to, from));
    }

    fn order_by<K: Ord>(&mut self, key: impl FnMut(&T) -> K) {
        let keys: Vec<K> = self.iter().map(key).collect();
        let swaps = swaps(self.len(), &|one, other| keys[one].cmp(&keys[other]));
        swaps.into_iter().enumerate().for_each(|(to, from)| self.swap(to, from));
    }
}

/// For each place in turn, the place to swap it with.
fn swaps(length: usize, compare: &dyn Fn(usize, usize) -> Ordering) -> Vec<usize> {
    let mut sources: Vec<usize> = (0..length).collect();
    sources.sort_by(|&one, &other| compare(one, other));
    for place in 0..length {
        // An item that stood before this place has been swapped away since.
        while sources[place] < place {
            sources[place] = sources[sources[place]];
        }
    }
    sources
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn it_agrees_with_the_standard_stable_sort() {
        for length in 0..60 {
            let items = || (0..length).map(|n| (n * n * 31 % 7, length - n)).collect::<Vec<_>>();
            let (mut ours, mut standard) = (items(), items());
            ours.order_by(|item| item.0);
            standard.sort_by_key(|item| item.0);
            assert_eq!(ours, standard);
            ours.order();
            assert!(ours.is_sorted());
        }
    }
}
