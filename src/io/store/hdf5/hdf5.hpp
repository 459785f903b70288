#pragma once

#include <hdf5.h>

#include <atomic>
#include <utility>

#include "io/store/element.hpp"

namespace untwin::io {

/// Owns any identifier of the HDF5 library; a negative one stands for a call that failed.
class Handle {
public:
    Handle(hid_t id = H5I_INVALID_HID) : id_(id) {}
    Handle(const Handle& other) : id_(other.id_) {
        if (id_ >= 0) H5Iinc_ref(id_);
    }
    Handle(Handle&& other) noexcept : id_(other.release()) {}
    Handle& operator=(Handle other) noexcept {
        std::swap(id_, other.id_);
        return *this;
    }
    ~Handle() {
        if (id_ >= 0) H5Idec_ref(id_);
    }

    operator hid_t() const { return id_; }
    hid_t release() { return std::exchange(id_, H5I_INVALID_HID); }

private:
    hid_t id_;
};

inline constexpr H5Z_filter_t lzf_filter = 32000;

inline std::atomic<bool> hdf5_write_failed = false;

/// Keeps the library's own messages off the terminal, and teaches it h5py's LZF. Each thread that calls the
/// library calls this first.
void prepare_hdf5();

/// Settings for opening a file, which do not ask for the locks that cluster file systems often lack.
[[nodiscard]] Handle file_access();

/// The type in memory of such numbers; booleans are h5py's.
[[nodiscard]] Handle native_type(ItemType type);

class Hdf5Element final : public Element {
public:
    Hdf5Element(Handle handle, std::filesystem::path of, std::string path);
    /// Names another cause where the library's last call shows one.
    [[noreturn]] void fail_as_corrupt() const;
    /// Refuses an array that is compressed in a way that cannot be undone here, or lies in other files.
    void check_storage() const;

    [[nodiscard]] bool is_group() const override { return H5Iget_type(id) == H5I_GROUP; }
    [[nodiscard]] bool has(const std::string& path) const override;
    [[nodiscard]] std::vector<std::string> children() const override;
    [[nodiscard]] std::vector<std::string> attribute_texts(const char* key) const override;
    [[nodiscard]] std::vector<std::int64_t> attribute_numbers(const char* key) const override;
    [[nodiscard]] Node attribute_target(const char* key) const override;
    [[nodiscard]] Sizes shape() const override;
    [[nodiscard]] double share_written() const override;
    [[nodiscard]] ItemType type(const std::string& field) const override;
    [[nodiscard]] std::unique_ptr<Tiles> tiles() const override;

    const Handle id;

private:
    [[nodiscard]] Node open(const std::string& path) const override;
    void check_claim(std::uint64_t items) const override;
    void read(const std::string& field, ItemType wanted, void* out) const override;
    [[nodiscard]] Handle stored_type(const std::string& field) const;
    /// Sets `texts` to those of an array or attribute of type `stored`. `fetch` has the library deliver the
    /// items in the type that it is given.
    void read_strings(hid_t stored, std::span<std::string> texts,
                      const std::function<void(hid_t, void*)>& fetch) const;
};

}  // namespace untwin::io
