//! What fitting draws for one view of the series, in the flat form that is saved.

use crate::Error;

/// The kernels of one view. At each dilation they fall into equally many groups, and a group reads
/// the sum of its channels. For MiniRocket and MultiRocket a group is one of the 84 fixed kernels
/// with its biases; for Hydra it is the kernels that compete.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Kernels {
    /// The dilations, ascending.
    pub dilations: Vec<usize>,
    /// For each dilation, the size of a group: its biases, or its kernels.
    pub group_sizes: Vec<usize>,
    /// For each group of each dilation, how many channels it reads.
    pub channel_counts: Vec<usize>,
    /// Those channels, end to end.
    pub channels: Vec<usize>,
    /// The biases, or nine weights for each kernel, group after group.
    pub values: Vec<f32>,
}

/// One dilation's share of [`Kernels`].
pub(crate) struct Layer<'a> {
    pub dilation: usize,
    pub group_size: usize,
    channel_counts: &'a [usize],
    channels: &'a [usize],
}

impl Kernels {
    /// Checks what indexing relies on, and counts the members of all groups.
    pub(crate) fn check(&self, n_channels: usize, values_each: usize) -> Result<usize, Error> {
        let total = |counts: &[usize]| {
            counts.iter().try_fold(0_usize, |sum, &n| sum.checked_add(n).filter(|_| n > 0))
        };
        let is_whole = total(&self.dilations).is_some_and(|sum| sum > 0)
            && self.dilations.is_sorted()
            && self.group_sizes.len() == self.dilations.len()
            && self.n_groups() > 0
            && self.channel_counts.len() == self.n_groups() * self.dilations.len()
            && total(&self.channel_counts) == Some(self.channels.len())
            && self.channels.iter().all(|&channel| channel < n_channels)
            && total(&self.group_sizes).and_then(|n| n.checked_mul(self.n_groups() * values_each))
                == Some(self.values.len())
            && self.values.iter().all(|value| value.is_finite());
        is_whole.then(|| self.values.len() / values_each).ok_or(Error::InconsistentKernels)
    }

    /// The number of groups at each dilation.
    pub(crate) fn n_groups(&self) -> usize {
        self.channel_counts.len() / self.dilations.len()
    }

    pub(crate) fn widest_dilation(&self) -> usize {
        self.dilations[self.dilations.len() - 1]
    }

    #[inline]
    pub(crate) fn layers(&self) -> impl ExactSizeIterator<Item = Layer<'_>> + Send {
        let mut rest = &self.channels[..];
        let counts = self.channel_counts.chunks_exact(self.n_groups());
        let sizes = self.dilations.iter().zip(&self.group_sizes);
        sizes.zip(counts).map(move |((&dilation, &group_size), channel_counts)| {
            let channels;
            (channels, rest) = rest.split_at(channel_counts.iter().sum());
            Layer { dilation, group_size, channel_counts, channels }
        })
    }
}

impl<'a> Layer<'a> {
    /// The channels of each group.
    #[inline]
    pub fn groups(&self) -> impl Iterator<Item = &'a [usize]> + use<'a> {
        self.channel_counts.iter().scan(self.channels, |rest, &count| rest.split_off(..count))
    }
}
