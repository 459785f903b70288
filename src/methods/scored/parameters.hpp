#pragma once

#include <array>
#include <cstddef>

namespace untwin::scoring {

/// The shares of its two cells' molecules that a synthetic doublet may keep. The first kind is as deep as one
/// of its cells, which is half on average. Molecules cannot be made up, so the last kind, which stands for
/// yields over one, takes larger parents.
inline constexpr std::array<float, 6> yields{0.5F, 0.5F, 0.66F, 0.83F, 1, 1};
using YieldWeights = std::array<float, yields.size()>;

/// Every number of the scored method that bears on its results, but for the sizes of its tables (components,
/// folds, hidden units) and the settings of standard algorithms.
struct Parameters {
    // The input.

    /// Cell Ranger's own floor for a cell. A deeper barcode is taken for an empty droplet only in the tail of
    /// many shallower ones, and never at twice this depth.
    double sure_cell_molecules = 500;
    /// Nor is one with this share of a deep cell's molecules, since a gene panel makes all cells shallow.
    double sure_cell_depth = 0.4;
    /// Empty droplets are those up to the depth where this share of barcodes stops looking like ambient RNA.
    double empty_share = 0.9;
    /// Raw cells at the 90th percentile of depth have over twice the molecules of those at the 10th.
    double least_depth_ratio = 1.5;
    /// The spread of the log ratio of two raw cells' depths, which such counts no longer show.
    double depth_ratio_spread = 0.9;
    /// Cells whose depths spread less than this are of one size; those of real tissues spread twice as much.
    double one_size_spread = 0.16;
    /// Seurat and scanpy users keep 2,000 to 5,000 variable genes.
    std::size_t most_variable_genes = 5000;

    // The model's view of a droplet.

    /// Twice or half as many changed little.
    std::size_t genes = 1200;
    /// Genes and principal axes are taken from this many cells...
    std::size_t axis_cells = 2000;
    /// ...or from more of them, up to this many counts, since shallow cells give noisy axes.
    double axis_entries = 1e6;
    /// Bounds the memory of the training sample, which every rank holds.
    double sample_entries = 6e6;
    /// More states fit noise, and the components show the finer types.
    std::size_t states = 11;
    /// With fewer cells, a state can be made of doublets, and its profile is partly noise.
    std::size_t cells_per_state = 150;
    /// Each profile gets this many molecules of the mean profile, so that no gene is impossible.
    double prior_molecules = 1000;

    // Training.

    /// Synthetic doublets of a round; twice as many changed nothing. Few cells have few distinct pairs.
    std::size_t doublets = 4000;
    std::size_t most_doublets_per_cell = 10;
    /// Steps of training. Longer training learns single cells, and shorter training misses fine structure. So
    /// there are `steps_per_cell`, from this number up to the next, and never more steps than cells.
    std::size_t least_steps = 300;
    std::size_t most_steps = 500;
    double steps_per_cell = 0.3;
    /// Noise on the inputs, which also keeps single cells from being learnt.
    double input_noise = 0.16;
    /// The first component's spread as an input; the other inputs have a spread of one.
    double component_spread = 1.8;
    /// A doublet that is learnt as a singlet hides its like, so a cell's weight takes its log odds this much
    /// higher.
    float weight_caution = 0.4F;
    /// Rounds that only improve the weights and yields. One is too few where a third of the droplets are
    /// doublets.
    std::size_t pilot_rounds = 2;

    // The score.

    /// The most that a network's log ratio counts in a droplet as large as the average synthetic doublet...
    double network_ceiling = 8;
    /// ...and how much less for each standard deviation of size, up to two. Cells have a long tail of sizes
    /// that no sample shows, so the larger a droplet, the more its call must rest on composition.
    double ceiling_slope = 2.5;
    /// Weighs the evidence of two states in a droplet, which is surer than the networks' synthetic sizes.
    double mixture_weight = 0.37;
    /// Ambient RNA mixes states too, so a gain adds in full only above this log ratio of the networks.
    double convinced_ratio = 4;
    /// Where droplets are this frequent among the highest gains, against synthetic doublets, those gains are
    /// mostly singlets' own variation, and count for nothing.
    double useless_gain_overlap = 0.5;

    // The yield.

    /// Doublets of droplet protocols mostly keep nearly all of their cells' molecules.
    YieldWeights usual_yields{0.02F, 0.02F, 0.1F, 0.24F, 0.5F, 0.12F};
    /// The lowest kind that this belief takes seriously.
    std::size_t least_usual_kind = 2;
    /// That belief is worth this many observed doublets.
    double usual_yield_doublets = 10;
    /// The gain in log likelihood from a second state that a singlet's noise seldom gives.
    float clear_gain = 20;
    /// Of the kernel that smooths log sizes; under the step between two yields.
    double size_bandwidth = 0.12;

    // The rate.

    /// The share of synthetic doublets in the band that measures the rate: over half of all pairs are
    /// distinct.
    double wide_band = 0.6;
    /// The narrowest band, for captures where the wide one holds many singlets.
    double narrow_band = 0.2;
    /// Synthetic doublets of the highest scores are partly unlike real ones, so a narrower band runs low. Its
    /// log rate is raised by this much times the share that it leaves out.
    double narrow_band_bias = 1.3;
    /// By composition alone, droplets of real tissues were at most 0.23 times as frequent in the narrow band
    /// as synthetic doublets, and those of one sorted type at least 0.4 times.
    double most_overlap = 0.27;
    /// Singlets must stay the majority.
    double most_rate = 0.45;
    /// The standard deviation of the log rate that is due to the model and not to counting.
    double rate_error = 0.12;

    // Rescue.

    /// Low, so that the half-suspected cells of a rare type do not explain its other cells.
    double candidate_probability = 0.1;
    /// The sure singlets have finer states, of this many cells or more.
    std::size_t cells_per_fine_state = 40;
    /// A candidate is set against this many of its nearest synthetic doublets.
    std::size_t pooled_doublets = 30;
    /// Sums of two singlets that show what surplus comes by chance.
    std::size_t controls = 500;
    /// A gene's level varies this many times among the cells of one state.
    float usual_fold = 2;
    /// Added to what is expected, since every droplet has stray single molecules.
    float stray_molecules = 0.05F;
    /// A cell type shows in dozens of genes: this many are summed, or followed in a state.
    std::size_t summed_genes = 30;
    /// No one gene counts for more, since a clone's antibody gene or a platelet can be in any droplet.
    float most_deviance = 15;
    /// Bounds the surplus genes that are kept of a candidate; a shallow one has about as many.
    std::size_t listed_genes = 250;
    /// Standard deviations of surplus that cost a candidate nothing; one doublet in a hundred has more.
    double usual_oddness = 2.3;
    /// States are grown from this many groups of candidates, and from as many of the oddest.
    std::size_t seed_groups = 16;
    /// Two cells can share genes by having shared a parent cell.
    std::size_t least_state_cells = 3;
    /// The deviance of a gene that a growing state follows (p < 0.05)...
    double followed_gene_deviance = 4;
    /// ...and of one that it owns (p < 0.01 over 30,000 genes).
    double own_gene_deviance = 25;
    /// A rescued cell is as likely a doublet as any droplet, but at most this, so that no prior can call it.
    double most_rescued_probability = 0.25;

    // Further evidence.

    /// A pool's log ratio beyond this tells much about a droplet.
    double telling_ratio = 2;
    /// Dying cells and debris bind other samples' tags, so for each doublet this many singlets show two.
    double stray_tag_share = 0.05;
    /// Fewer doublets of two donors give no rate...
    double least_pool_doublets = 5;
    /// ...nor does a pool in which a smaller share of all pairs join two donors.
    double least_two_donor_pairs = 0.05;
    /// The synthetic doublets that are scored in every modality.
    std::size_t shared_doublets = 8000;
    /// A modality counts in full where doublets by their genes go this share of the way to its synthetic
    /// ones.
    double full_agreement = 0.8;
    /// Bounds the cells from which peaks are grouped, which every rank holds.
    double peak_entries = 4e6;
    /// The commonest peaks give the types of cell.
    std::size_t axis_peaks = 30000;
    /// Each peak is taken to be open in this many more cells, of no one type.
    float peak_prior_cells = 10;
};

inline constexpr Parameters parameters;

}  // namespace untwin::scoring
