//! A set of 8-byte grams that can be asked about every fourth offset of a text at once.
//!
//! It is a Bloom filter whose bits for one gram lie in one word, small enough for the first cache. It
//! never misses a member, and takes about one other gram in a thousand for one.

pub(super) const GRAM: usize = 8;
/// Only offsets divisible by this are looked at.
pub(super) const STRIDE: usize = 4;

const WORD_BITS: u32 = 14;
/// The bit that tells the cases of a letter apart. Setting it also confuses some signs.
const CASE: u32 = 0x2020_2020;
const FACTORS: [u32; 2] = [0x9E37_79B1, 0x85EB_CA77];
/// Where in a hash the numbers of its bits stand, below that of its word.
const BIT_SHIFTS: [u32; 3] = [13, 8, 3];

/// Equal for grams that differ only in ASCII case. Its high bits are the well mixed ones.
#[inline]
pub(super) fn hash(gram: [u8; GRAM]) -> u32 {
    let low = u32::from_le_bytes([gram[0], gram[1], gram[2], gram[3]]) | CASE;
    let high = u32::from_le_bytes([gram[4], gram[5], gram[6], gram[7]]) | CASE;
    low.wrapping_mul(FACTORS[0]).wrapping_add(high.wrapping_mul(FACTORS[1]))
}

pub(super) struct GramSet(Box<[u32; 1 << WORD_BITS]>);

impl GramSet {
    pub(super) fn new() -> Self {
        let words = vec![0; 1 << WORD_BITS];
        Self(words.try_into().unwrap_or_else(|_| unreachable!("the length is the array's")))
    }

    pub(super) fn insert(&mut self, hash: u32) {
        for shift in BIT_SHIFTS {
            self.0[(hash >> (32 - WORD_BITS)) as usize] |= 1_u32.wrapping_shl(hash >> shift);
        }
    }

    #[inline]
    pub(super) fn may_hold(&self, hash: u32) -> bool {
        let word = self.0[(hash >> (32 - WORD_BITS)) as usize];
        let bit = |index: usize| word.wrapping_shr(hash >> BIT_SHIFTS[index]) & 1;
        // A branch on the first bit alone would often be mispredicted.
        bit(0) & bit(1) != 0 && bit(2) != 0
    }

    /// The offsets of `text`, in order, at which a member may start.
    pub(super) fn find(&self, text: &[u8]) -> Vec<usize> {
        let mut found = Vec::new();
        #[cfg(target_arch = "x86_64")]
        let done = avx2::find(self, text, &mut found);
        #[cfg(not(target_arch = "x86_64"))]
        let done = 0;
        self.find_from(done, text, &mut found);
        found
    }

    fn find_from(&self, mut at: usize, text: &[u8], found: &mut Vec<usize>) {
        // Unrolled by hand, since a build for size would not.
        while let Some(block) = text[at..].first_chunk::<{ 3 * STRIDE + GRAM }>() {
            self.probe(block, at, found);
            self.probe(&block[STRIDE..], at + STRIDE, found);
            self.probe(&block[2 * STRIDE..], at + 2 * STRIDE, found);
            self.probe(&block[3 * STRIDE..], at + 3 * STRIDE, found);
            at += 4 * STRIDE;
        }
        while at + GRAM <= text.len() {
            self.probe(&text[at..], at, found);
            at += STRIDE;
        }
    }

    /// `bytes` are those of the text from `at` on.
    #[inline(always)]
    #[expect(
        clippy::inline_always,
        reason = "a build for size would spend most of its time calling"
    )]
    fn probe(&self, bytes: &[u8], at: usize, found: &mut Vec<usize>) {
        if let Some(gram) = bytes.first_chunk()
            && self.may_hold(hash(*gram))
        {
            found.push(at);
        }
    }
}

#[cfg(target_arch = "x86_64")]
#[expect(unsafe_code, reason = "the hottest loop: eight lookups at once are three times as fast")]
mod avx2 {
    use std::arch::x86_64::{
        _mm256_add_epi32, _mm256_and_si256, _mm256_castsi256_ps, _mm256_i32gather_epi32,
        _mm256_loadu_si256, _mm256_movemask_ps, _mm256_mullo_epi32, _mm256_or_si256,
        _mm256_set1_epi32, _mm256_slli_epi32, _mm256_srlv_epi32,
    };

    use super::{BIT_SHIFTS, CASE, FACTORS, GRAM, GramSet, STRIDE, WORD_BITS};

    const VECTOR: usize = 8 * STRIDE;
    /// The text of one 64-bit mask.
    const BLOCK: usize = 8 * VECTOR;

    /// Searches the whole blocks of `text` if the processor can, and tells how far it got.
    pub(super) fn find(set: &GramSet, text: &[u8], found: &mut Vec<usize>) -> usize {
        if !is_x86_feature_detected!("avx2") {
            return 0;
        }
        // SAFETY: the processor has AVX2.
        unsafe { find_in_blocks(set, text, found) }
    }

    #[target_feature(enable = "avx2")]
    fn find_in_blocks(set: &GramSet, text: &[u8], found: &mut Vec<usize>) -> usize {
        // Masks first and offsets after, so that no mispredicted branch stalls the lookups.
        let mut masks = Vec::with_capacity(text.len() / BLOCK);
        while let Some(block) =
            text[masks.len() * BLOCK..].first_chunk::<{ BLOCK + GRAM - STRIDE }>()
        {
            let mut mask = 0;
            for at in (0..BLOCK).step_by(VECTOR) {
                mask |= u64::from(may_hold(set, &block[at..])) << (at / STRIDE);
            }
            masks.push(mask);
        }
        for (block, mut mask) in masks.iter().copied().enumerate() {
            while mask != 0 {
                found.push(block * BLOCK + mask.trailing_zeros() as usize * STRIDE);
                mask &= mask - 1;
            }
        }
        masks.len() * BLOCK
    }

    /// [`GramSet::may_hold`] for the first eight grams of `bytes`, a bit for each.
    #[inline]
    #[target_feature(enable = "avx2")]
    fn may_hold(set: &GramSet, bytes: &[u8]) -> u32 {
        let all = |value: u32| _mm256_set1_epi32(value.cast_signed());
        let half = |at: usize, factor: u32| {
            // SAFETY: the slice is as long as the vector, and the load needs no alignment.
            let halves = unsafe { _mm256_loadu_si256(bytes[at..at + VECTOR].as_ptr().cast()) };
            _mm256_mullo_epi32(_mm256_or_si256(halves, all(CASE)), all(factor))
        };
        let hashes = _mm256_add_epi32(half(0, FACTORS[0]), half(GRAM / 2, FACTORS[1]));
        let shifted = |by: u32| _mm256_srlv_epi32(hashes, all(by));
        // SAFETY: an index has `WORD_BITS` bits, and the set has a word for each.
        let words =
            unsafe { _mm256_i32gather_epi32::<4>(set.0.as_ptr().cast(), shifted(32 - WORD_BITS)) };
        let bit = |index: usize| {
            _mm256_srlv_epi32(words, _mm256_and_si256(shifted(BIT_SHIFTS[index]), all(31)))
        };
        let held = _mm256_and_si256(_mm256_and_si256(bit(0), bit(1)), bit(2));
        _mm256_movemask_ps(_mm256_castsi256_ps(_mm256_slli_epi32::<31>(held))).cast_unsigned()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn vectors_find_what_single_lookups_find() {
        let text: Vec<u8> = (0..700_u32).flat_map(|n| (n * n * 7919).to_le_bytes()).collect();
        let mut set = GramSet::new();
        text.array_windows().step_by(3).for_each(|gram| set.insert(hash(*gram)));
        for length in (0..600).chain([text.len()]) {
            let grams = text[..length].array_windows().enumerate().step_by(STRIDE);
            let expected: Vec<usize> =
                grams.filter(|(_, gram)| set.may_hold(hash(**gram))).map(|(at, _)| at).collect();
            assert_eq!(set.find(&text[..length]), expected, "{length} bytes");
        }
    }
}
