// A tiled matrix product, small enough to read. It exists to be traced, not to be fast: each tile is loaded only
// when it is needed, so the matrix unit waits for memory.
typedef _Float16 half4 __attribute__((ext_vector_type(4)));
typedef _Float16 half8 __attribute__((ext_vector_type(8)));
typedef _Float16 half16 __attribute__((ext_vector_type(16)));
typedef float float4 __attribute__((ext_vector_type(4)));
typedef float float8 __attribute__((ext_vector_type(8)));
#define DEVICE __attribute__((device, always_inline)) static inline

#if defined(__gfx942__)
typedef half4 Operand;
typedef float4 Sum;
DEVICE Sum multiply(Operand a, Operand b, Sum sum) { return __builtin_amdgcn_mfma_f32_16x16x16f16(a, b, sum, 0, 0, 0); }
#elif defined(__gfx1100__)
typedef half16 Operand;
typedef float8 Sum;
DEVICE Sum multiply(Operand a, Operand b, Sum sum) { return __builtin_amdgcn_wmma_f32_16x16x16_f16_w32(a, b, sum); }
#elif defined(__gfx1200__)
typedef half8 Operand;
typedef float8 Sum;
DEVICE Sum multiply(Operand a, Operand b, Sum sum) { return __builtin_amdgcn_wmma_f32_16x16x16_f16_w32_gfx12(a, b, sum); }
#else
typedef float4 Operand;
typedef float4 Sum;
DEVICE Sum multiply(Operand a, Operand b, Sum sum) { return a * b + sum; }
#endif

DEVICE void synchronise() {
  __builtin_amdgcn_fence(__ATOMIC_RELEASE, "workgroup", "local");
  __builtin_amdgcn_s_barrier();
  __builtin_amdgcn_fence(__ATOMIC_ACQUIRE, "workgroup", "local");
}

namespace sample {
template <int Threads>
__attribute__((global)) void tiled_gemm(const Operand *a, const Operand *b, Sum *c, int tiles) {
  __attribute__((shared)) Operand tile_a[Threads], tile_b[Threads];
  unsigned thread = __builtin_amdgcn_workitem_id_x(), at = __builtin_amdgcn_workgroup_id_x() * Threads + thread;
  Sum sum = 0;
#pragma nounroll
  do {
    tile_a[thread] = a[at];
    tile_b[thread] = b[at];
    synchronise();
#pragma unroll
    for (unsigned step = 0; step < 8; step++)
      sum = multiply(tile_a[thread ^ step], tile_b[thread ^ step * 8], sum);
    synchronise();
    at += 4096;
  } while (--tiles);
  c[at] = sum;
}
template __attribute__((global)) void tiled_gemm<256>(const Operand *, const Operand *, Sum *, int);
}  // namespace sample
