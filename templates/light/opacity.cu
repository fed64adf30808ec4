// A transfer function's opacity at each voxel.
//
// %param T      dtype
// %param LABELS integer 0..1 = 0
// %block 256
// %option one_thread
// %precompile
// %precompile T=u8,u16,u32 LABELS=1
#include "medium.cuh"

using T = %(T)s;

__global__ void opacity(float *out, const T *in, i64 count, const Piece *pieces, int piece_count,
                        float visible_from) {
  const Transfer transfer = {pieces, piece_count, visible_from};
  transform(
      count, out, [=](T voxel) { return transfer.opacity(Field<T, %(LABELS)s>::value(voxel)); },
      in);
}
