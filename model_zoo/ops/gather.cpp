#include "model_zoo/ops/gather.h"

#include <numeric>

#include "model_zoo/ops/device.h"
#include "model_zoo/ops/gpu_kernel.h"
#include "model_zoo/ops/gradient.h"

namespace ablate {

RowGather::RowGather(const std::vector<std::int64_t>& rows, std::int64_t height,
                     at::Device device, bool trained)
    : rows_(index_tensor(rows, device)) {
  if (!trained) return;
  std::vector<std::int64_t> starts(height + 1);
  for (const auto row : rows) ++starts[row + 1];
  std::partial_sum(starts.begin(), starts.end(), starts.begin());
  starts_ = index_tensor(starts, device, at::kInt);
  std::vector<std::int64_t> places(rows.size());
  for (std::int64_t place = 0; const auto row : rows) {
    places[starts[row]++] = place++;
  }
  places_ = index_tensor(places, device, at::kInt);
}

at::Tensor RowGather::operator()(const at::Tensor& x) const {
  return with_gradient(
      x.detach().index_select(0, rows_), {x},
      [*this, shape = x.sizes().vec()](const at::Tensor& grad_output) {
        const auto sums = grad_output.new_empty(shape);
        launch_kernel(
            {"SumRows", sums.scalar_type(), {shape[0], sums.stride(0)}},
            {grad_output, starts_, places_}, {sums});
        return std::vector{sums};
      });
}

}  // namespace ablate
