#pragma once

#include <cstddef>
#include <utility>
#include <vector>

namespace untwin {

inline constexpr std::size_t huge_page = std::size_t{2} << 20U;

/// Memory aligned to a cache line; large blocks ask for huge pages, which spares most page faults.
[[nodiscard]] void* allocate_bulk(std::size_t bytes);
void free_bulk(void* memory, std::size_t bytes) noexcept;

/// Gives the system back the whole pages in a stretch of bulk memory that will not be read again.
void release_bulk(void* memory, std::size_t bytes) noexcept;

template <class T>
struct BulkAllocator {
    using value_type = T;

    BulkAllocator() = default;
    template <class Other>
    explicit BulkAllocator(const BulkAllocator<Other>& /*other*/) {}

    T* allocate(std::size_t count) { return static_cast<T*>(allocate_bulk(count * sizeof(T))); }
    void deallocate(T* memory, std::size_t count) noexcept { free_bulk(memory, count * sizeof(T)); }
    template <class Item>
    void construct(Item* place) {
        ::new (place) Item;
    }
    bool operator==(const BulkAllocator&) const = default;
};

/// A vector for bulk numbers. `resize(n)` leaves new items unset, so that the thread that fills a page is
/// the first to touch it; `resize(n, 0)` sets them.
template <class T>
using Buffer = std::vector<T, BulkAllocator<T>>;

}  // namespace untwin
