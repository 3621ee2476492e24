//! Finds thousands of literals in a line at the cost of one hash for every four bytes.
//!
//! Take any 11 bytes in a row of a literal. Wherever the literal lies in a line, one of the four
//! 8-byte grams of that window starts at an offset divisible by four. So only those offsets are
//! hashed and looked up in a bit set, and the rare hit is compared in full. Aho-Corasick, which must
//! touch every byte, is six times as slow here and needs milliseconds to build.

#![expect(clippy::inline_always, reason = "WebAssembly is built for size, which inlines nothing")]

use std::collections::HashSet;

use foldhash::fast::FixedState;

use crate::catalog::template::MIN_LITERAL;

const GRAM: usize = 8;
const STRIDE: usize = MIN_LITERAL - GRAM + 1;
const FILTER_BITS: u32 = 20;
const BUCKET_BITS: u32 = 14;

/// Text that fills Kubernetes logs. A window is chosen to have as little of it as possible, since each
/// hit costs a comparison.
const COMMONPLACE: &str = " kubernetes.io/ kube-system/ kube-apiserver kube-controller-manager kubelet/pods/ /var/lib/rancher/ \
    failed to  error syncing  successfully  for container  containerd. containerid= connection request connecting to  \
    namespace= resourceversion  certificate  controller  starting  finished  completed  succeeded for volume  \
    waiting for  from runtime service  operation  configmap  secret  duration  revision  compaction  scheduled  \
    https://127.0.0.1:6443/api/v1/namespaces/ dial tcp  connect: connection refused read: connection reset by peer \
    failed to list  failed to watch  pod sandbox  endpoints  cluster  deployment  replicaset  observed  received  \
    rpc error: code =  desc =  an error occurred  not found etcdserver:  cattle-system/ io.containerd.runtime ";

pub(crate) struct Prefilter {
    filter: GramSet,
    /// For each bucket of hashes, one more than the index of its first entry.
    buckets: Vec<u32>,
    entries: Vec<Entry>,
    literals: Vec<Box<[u8]>>,
}

struct Entry {
    gram: u64,
    literal: u32,
    /// Where the gram starts in the literal.
    offset: u32,
    /// One more than the index of the bucket's next entry.
    next: u32,
}

impl Prefilter {
    /// A literal that is too short is never found.
    pub(crate) fn new<'a>(literals: impl Iterator<Item = &'a str>) -> Self {
        let mut commonplace = vec![false; 1 << 16];
        COMMONPLACE
            .as_bytes()
            .array_windows()
            .for_each(|gram| commonplace[hash(fold(*gram), 16)] = true);
        let mut seen = HashSet::with_capacity_and_hasher(4096, FixedState::default());
        let mut this = Self {
            filter: GramSet::new(),
            buckets: vec![0; 1 << BUCKET_BITS],
            entries: Vec::new(),
            literals: literals
                .filter(|literal| seen.insert(*literal))
                .map(|literal| literal.as_bytes().into())
                .collect(),
        };
        let mut costs = Vec::new();
        for (literal, id) in this.literals.iter().zip(0..) {
            // A gram that spans two words is rarer than one inside a word, and one that other
            // literals use would have them all compared.
            costs.clear();
            costs.extend(literal.array_windows().map(|gram: &[u8; GRAM]| {
                let folded = fold(*gram);
                8 * u32::from(commonplace[hash(folded, 16)])
                    + u32::from(!gram[2..6].contains(&b' '))
                    + u32::from(this.filter.may_hold(folded))
            }));
            let cheapest =
                costs.windows(STRIDE).zip(0..).min_by_key(|(window, _)| window.iter().sum::<u32>());
            let Some((_, start)) = cheapest else { continue };
            for (gram, offset) in literal.array_windows().zip(0..).skip(start).take(STRIDE) {
                let gram = fold(*gram);
                this.filter.insert(gram);
                let bucket = &mut this.buckets[hash(gram, BUCKET_BITS)];
                this.entries.push(Entry { gram, literal: id, offset, next: *bucket });
                *bucket = u32::try_from(this.entries.len()).unwrap_or(0);
            }
        }
        this
    }

    pub(crate) fn literal(&self, id: u32) -> &[u8] {
        &self.literals[id as usize]
    }

    /// Calls `found` with the id of each literal in `line`, ignoring ASCII case.
    pub(crate) fn scan(&self, line: &[u8], mut found: impl FnMut(u32)) {
        let mut at = 0;
        // Unrolled by hand, since a build for size would not.
        while let Some(block) = line[at..].first_chunk::<{ 3 * STRIDE + GRAM }>() {
            self.probe(block, line, at, &mut found);
            self.probe(&block[STRIDE..], line, at + STRIDE, &mut found);
            self.probe(&block[2 * STRIDE..], line, at + 2 * STRIDE, &mut found);
            self.probe(&block[3 * STRIDE..], line, at + 3 * STRIDE, &mut found);
            at += 4 * STRIDE;
        }
        while at + GRAM <= line.len() {
            self.probe(&line[at..], line, at, &mut found);
            at += STRIDE;
        }
    }

    /// `bytes` are those of `line` from `at` on.
    #[inline(always)]
    fn probe(&self, bytes: &[u8], line: &[u8], at: usize, found: &mut impl FnMut(u32)) {
        if let Some(gram) = bytes.first_chunk()
            && self.filter.may_hold(fold(*gram))
        {
            self.verify(line, at, fold(*gram), found);
        }
    }

    #[cold]
    #[inline(never)]
    fn verify(&self, line: &[u8], at: usize, gram: u64, found: &mut impl FnMut(u32)) {
        let mut next = self.buckets[hash(gram, BUCKET_BITS)];
        while let Some(entry) = (next as usize).checked_sub(1).map(|index| &self.entries[index]) {
            next = entry.next;
            if entry.gram != gram {
                continue;
            }
            let literal = &self.literals[entry.literal as usize];
            let candidate = at
                .checked_sub(entry.offset as usize)
                .and_then(|start| line.get(start..start + literal.len()));
            if candidate.is_some_and(|candidate| candidate.eq_ignore_ascii_case(literal)) {
                found(entry.literal);
            }
        }
    }
}

/// A bit for each hash of a gram. A smaller set with two bits a gram measured slower.
struct GramSet(Box<[u64; 1 << (FILTER_BITS - 6)]>);

impl GramSet {
    fn new() -> Self {
        let words = vec![0; 1 << (FILTER_BITS - 6)];
        Self(words.try_into().unwrap_or_else(|_| unreachable!("the length is the array's")))
    }

    fn insert(&mut self, gram: u64) {
        let bit = hash(gram, FILTER_BITS);
        self.0[bit / 64] |= 1 << (bit % 64);
    }

    #[inline(always)]
    fn may_hold(&self, gram: u64) -> bool {
        let bit = hash(gram, FILTER_BITS);
        self.0[bit / 64] >> (bit % 64) & 1 != 0
    }
}

/// Sets the bit that tells the cases of a letter apart. It also confuses some signs, which the full
/// comparison sorts out.
#[inline(always)]
fn fold(gram: [u8; GRAM]) -> u64 {
    u64::from_le_bytes(gram) | 0x2020_2020_2020_2020
}

#[expect(clippy::cast_possible_truncation, reason = "only `bits` bits are left")]
#[inline(always)]
fn hash(gram: u64, bits: u32) -> usize {
    (gram.wrapping_mul(0x9E37_79B9_7F4A_7C15) >> (64 - bits)) as usize
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_literal_is_found_once_at_every_alignment_and_at_both_ends() {
        let prefilter =
            Prefilter::new(["i/o timeout", "No route to host", "never logged here"].into_iter());
        for (before, after) in (0..9).flat_map(|before| (0..5).map(move |after| (before, after))) {
            for (id, literal) in [(0, "I/O TIMEOUT"), (1, "no route to host")] {
                let mut found = Vec::new();
                let line = format!("{}{literal}{}", "x".repeat(before), "y".repeat(after));
                prefilter.scan(line.as_bytes(), |id| found.push(id));
                assert_eq!(found, [id], "{line}");
            }
        }
    }
}
