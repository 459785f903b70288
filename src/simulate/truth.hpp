#pragma once

#include <string>
#include <utility>
#include <vector>

#include "io/capture.hpp"
#include "numeric/cells/labels.hpp"

namespace untwin {

/// What each droplet of a simulated capture really is. Every rank holds all droplets' labels.
struct Truth {
    /// `singlet` or `doublet`.
    Labels label;
    /// `singlet`, `transitional`, `heterotypic` or `homotypic`; `doublet` where a parent has no cluster.
    Labels kind;
    /// The cluster that gave the droplet most of its molecules.
    Labels cluster;
    /// What a doublet or a transitional cell is made of, as `first+second`.
    Labels parents;
    /// The droplet's capture; without codes where there is only one.
    Labels sample = {};
    /// As genotypes would tell it: `doublet` for cells of two donors only. Without codes where there is no
    /// pool.
    Labels donor = {};

    [[nodiscard]] bool is_doublet(std::size_t cell) const { return label.of(cell) == "doublet"; }
    /// The members above that have codes, each with its name.
    [[nodiscard]] std::vector<std::pair<std::string, const Labels*>> columns() const {
        std::vector<std::pair<std::string, const Labels*>> named{
            {"label", &label}, {"kind", &kind}, {"cluster", &cluster}, {"parents", &parents}};
        if (!sample.codes.empty()) named.emplace_back("sample", &sample);
        if (!donor.codes.empty()) named.emplace_back("donor", &donor);
        return named;
    }

    bool operator==(const Truth&) const = default;
};

struct Simulation {
    Capture capture;
    Truth truth;
};

}  // namespace untwin
