#pragma once

#include <functional>
#include <span>
#include <vector>

#include "methods/scored/model/round.hpp"

namespace untwin::scoring {

/// The barcodes outside the training sample. They stay with their ranks, and are loaded a batch at a time, so
/// that they take little memory.
class OtherBarcodes {
public:
    explicit OtherBarcodes(const TrainingData& data);

    /// This rank's.
    [[nodiscard]] std::size_t size() const { return mine_.size(); }

    /// Gives this rank's to `use`, in their order. Before that, any thread of a loop may show `look` the
    /// counts of some, from the one in place `first` on.
    void visit(const std::function<void(Described&, const Folds&)>& use,
               const std::function<void(std::size_t first, const DropletSource&)>& look = {}) const;

    /// An item for each barcode of all ranks, from those of the sample and of this rank's others. Collective.
    template <class T>
    [[nodiscard]] std::vector<T> join(const std::vector<T>& of_sample, const std::vector<T>& mine) const {
        return select_items(concatenated(of_sample, data_.counts.comm().gather_all(mine)), order_);
    }
    [[nodiscard]] Table<float> join(const Table<float>& of_sample, Table<float> mine) const {
        return select_rows(stacked(of_sample, gather_all(data_.counts.comm(), std::move(mine))), order_);
    }

private:
    const TrainingData& data_;
    /// Indices into this rank's cells.
    std::vector<CellId> mine_;
    /// Each barcode's place among the sample's and then the others.
    std::vector<std::uint32_t> order_;
};

/// Both lists ascend.
[[nodiscard]] std::vector<CellId> without(std::span<const CellId> cells, std::span<const CellId> others);

}  // namespace untwin::scoring
