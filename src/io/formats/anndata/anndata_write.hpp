#pragma once

#include "io/store/writer.hpp"
#include "untwin/frame.hpp"

// Elements of an .h5ad file, in anndata's encodings.

namespace untwin::io {

void set_encoding(const Writer& element, const std::string& type, const std::string& version);

[[nodiscard]] Writer make_dict(const Writer& parent, const std::string& name);

/// An array or scalar, of numbers or text.
void write_items(const Writer& parent, const std::string& name, const Items& items);

/// A data frame that has its index, and whose `columns` the caller will write.
[[nodiscard]] Writer make_data_frame(const Writer& parent, const std::string& name,
                                     std::span<const std::string> index,
                                     std::span<const std::string> columns);

void write_column(const Writer& frame, const Column& column);

/// The JSON object `text` as nested dictionaries, without its nulls.
void write_json(const Writer& parent, const std::string& name, const std::string& text);

}  // namespace untwin::io
