#include "base/buffer.hpp"

#include <sys/mman.h>

#include <new>

namespace untwin {
namespace {

constexpr std::size_t huge_page = std::size_t{2} << 20U;

std::align_val_t alignment_for(std::size_t bytes) {
    return std::align_val_t{bytes >= huge_page ? huge_page : 64};
}

}  // namespace

void* allocate_bulk(std::size_t bytes) {
    void* memory = ::operator new(bytes, alignment_for(bytes));
    if (bytes >= huge_page) madvise(memory, bytes, MADV_HUGEPAGE);
    return memory;
}

void release_bulk(void* memory, std::size_t bytes) noexcept {
    if (bytes >= huge_page) madvise(memory, bytes / huge_page * huge_page, MADV_DONTNEED);
}

void free_bulk(void* memory, std::size_t bytes) noexcept {
    ::operator delete(memory, alignment_for(bytes));
}

}  // namespace untwin
