//! A collection in memory at one byte a number, which is a quarter of the memory to scan.
//!
//! Rounding moves each unit vector by a known distance, and so moves its dot product with another unit vector by at
//! most that much. The scan therefore gives a ceiling on each true score. The caller reads the true vectors of the
//! highest ceilings until no other can win, which makes the result exact.

/// With a query's numbers within this, the sum for the longest vector still fits in 32 bits.
const QUERY_STEPS: f32 = 2047.0;
pub const MOST_DIMENSIONS: usize = 8192;
/// Covers the rounding of the 32-bit arithmetic here.
const SLACK: f32 = 1e-5;

#[derive(Default)]
pub struct Index {
    /// In rising order of position.
    rows: Vec<Row>,
    numbers: Vec<i8>,
}

#[derive(Clone, Copy)]
struct Row {
    position: i64,
    step: f32,
    error: f32,
}

#[derive(Clone, Copy)]
pub struct Candidate {
    pub position: i64,
    pub ceiling: f32,
}

pub fn length(vector: &[f32]) -> f64 {
    dot(vector, vector).sqrt()
}

pub fn dot(a: &[f32], b: &[f32]) -> f64 {
    a.iter().zip(b).map(|(a, b)| f64::from(*a) * f64::from(*b)).sum()
}

/// Rounds the vector's direction to whole steps. Gives the size of a step, and how far the rounding moved it.
fn round(vector: &[f32], steps: f32, mut keep: impl FnMut(f64)) -> (f32, f32) {
    let largest = f64::from(vector.iter().fold(0.0_f32, |largest, number| largest.max(number.abs())));
    let (scale, mut moved) = (f64::from(steps) / largest, 0.0);
    for number in vector {
        let exact = f64::from(*number) * scale;
        let rounded = (exact + 0.5_f64.copysign(exact)) as i32;
        moved += (exact - f64::from(rounded)).powi(2);
        keep(f64::from(rounded));
    }
    let step = 1.0 / (scale * length(vector));
    (step as f32, (moved.sqrt() * step) as f32)
}

impl Index {
    pub fn last_position(&self) -> i64 {
        self.rows.last().map_or(0, |row| row.position)
    }

    pub fn push(&mut self, position: i64, vector: &[f32]) {
        let (step, error) = round(vector, 127.0, |number| self.numbers.push(number as i8));
        self.rows.push(Row { position, step, error });
    }

    /// Keeps the rows whose positions are in the sorted list.
    pub fn retain(&mut self, live: &[i64]) {
        let width = self.numbers.len().checked_div(self.rows.len()).unwrap_or(0);
        let mut kept = 0;
        for at in 0..self.rows.len() {
            if live.binary_search(&self.rows[at].position).is_ok() {
                self.rows[kept] = self.rows[at];
                self.numbers.copy_within(at * width..(at + 1) * width, kept * width);
                kept += 1;
            }
        }
        self.rows.truncate(kept);
        self.numbers.truncate(kept * width);
    }

    /// A ceiling on each row's cosine with the query.
    pub fn scan(&self, query: &[f32]) -> Vec<Candidate> {
        let mut rounded = Vec::with_capacity(query.len());
        let (step, error) = round(query, QUERY_STEPS, |number| rounded.push(number as i16));
        let mut candidates = Vec::with_capacity(self.rows.len());
        pulp::Arch::new().dispatch(
            #[inline(always)]
            || {
                for (row, numbers) in self.rows.iter().zip(self.numbers.chunks_exact(rounded.len())) {
                    let sum: i32 = numbers.iter().zip(&rounded).map(|(a, b)| i32::from(*a) * i32::from(*b)).sum();
                    let ceiling = sum as f32 * row.step * step + row.error + error * (1.0 + row.error) + SLACK;
                    candidates.push(Candidate { position: row.position, ceiling });
                }
            },
        );
        candidates
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_cosine_is_above_its_ceiling_or_far_below() {
        let mut random = fastrand::Rng::with_seed(7);
        for (width, shift, size) in
            [(1, 0.5, 1.0), (3, 0.5, 1e-30), (384, 0.5, 1e30), (384, 0.0, 1.0), (MOST_DIMENSIONS, -50.0, 1.0)]
        {
            let mut vector = || (0..width).map(|_| (random.f32() - shift) * size).collect::<Vec<f32>>();
            let (query, vectors): (_, Vec<_>) = (vector(), (0..40).map(|_| vector()).collect());
            let mut index = Index::default();
            (0..).zip(&vectors).for_each(|(position, vector)| index.push(position, vector));
            index.retain(&(0..40).filter(|position| position % 3 > 0).collect::<Vec<_>>());
            let candidates = index.scan(&query);
            assert_eq!(candidates.len(), 26);
            for Candidate { position, ceiling } in candidates {
                let vector = &vectors[position as usize];
                let gap = f64::from(ceiling) - dot(vector, &query) / (length(vector) * length(&query));
                assert!((0.0..0.02).contains(&gap), "{width} numbers: {gap}");
            }
        }
    }
}
