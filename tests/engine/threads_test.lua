-- Shared memory, barriers, warp functions and atomics. Every expected value follows from CUDA's
-- documentation, so passing on `cuda` too shows that the CPU devices have them right.
local engine = require("support.engine")
local t = require("support.testing")

local array, list = engine.array, engine.list

local k = engine.kernels([==[
  #define ID int((threadIdx.z * blockDim.y + threadIdx.y) * blockDim.x + threadIdx.x)
  constexpr unsigned ALL = 0xffffffff;

  __global__ void block_sums(int *out) {
    __shared__ int partial[1024];
    partial[ID] = blockIdx.x * 1024 + ID;
    for (int step = 512; step > 0; step /= 2) {
      __syncthreads();
      if (ID < step) partial[ID] += partial[ID + step];
    }
    if (ID == 0) out[blockIdx.x] = partial[0];
  }

  extern __shared__ __align__(16) unsigned char pool[];
  __global__ void mirror(int *out, int spacing) {
    extern __shared__ int slots[];
    static __shared__ int base;
    if (ID == 5) base = 1000 * blockIdx.x;
    slots[ID * spacing] = ID;
    __syncthreads();
    out[blockIdx.x * blockDim.x + ID] = base + ((int *)pool)[(blockDim.x - 1 - ID) * spacing];
  }

  __global__ void block_votes(int *out) {
    int *own = out + 5 * ID;
    own[0] = __syncthreads_count(ID % 3);
    own[1] = __syncthreads_or(ID == 69) != 0, own[2] = __syncthreads_or(ID == 70) != 0;
    own[3] = __syncthreads_and(ID < 69) != 0, own[4] = __syncthreads_and(ID + 1) != 0;
  }

  __global__ void leave_early(int *out) {
    __shared__ int value;
    if (ID < 32 || ID >= 64) return;
    if (ID == 63) value = 7;
    __syncthreads();
    out[ID] = value;
  }

  __global__ void shuffles(double *out, int n, int width) {
    double *own = out + 7 * ID;
    own[0] = __shfl_sync(ALL, ID, n, width);
    own[1] = __shfl_up_sync(ALL, ID, n, width);
    own[2] = __shfl_down_sync(ALL, ID, n, width);
    own[3] = __shfl_xor_sync(ALL, ID, n, width);
    own[4] = __shfl_sync(ALL, ID + 0.5f, ID + 1);
    own[5] = __shfl_xor_sync(ALL, ID + 0.1, 1);
    own[6] = __shfl_xor_sync(ALL, -(long long)ID * (1ll << 40), 31);
  }

  __global__ void warp_votes(unsigned *out, int count) {
    unsigned *own = out + 8 * ID, lane = ID % 32;
    unsigned present = count - ID / 32 * 32 >= 32 ? ALL : (1u << count % 32) - 1;
    int all_agree;
    own[0] = __ballot_sync(present, ID % 3 == 0);
    own[1] = __any_sync(present, ID == 33) != 0;
    own[2] = __all_sync(present, ID != 33) != 0;
    own[3] = __match_any_sync(present, (long long)(ID / 5) << 35);
    own[4] = __match_all_sync(present, min(ID, 32), &all_agree);
    own[5] = all_agree != 0;
    own[6] = __activemask() >> lane & 1;
    if (lane % 2) own[7] = __ballot_sync(present & 0xaaaaaaaa, lane < 4);
    else own[7] = __shfl_sync(present & 0x55555555, ID, 2);
  }

  __global__ void warp_barrier(int *out) {
    __shared__ int seen[64];
    seen[ID] = ID * warpSize;
    __syncwarp();
    out[ID] = seen[ID ^ 31];
  }

  __global__ void atomics(int *i, unsigned *u, unsigned long long *w, long long *l, float *f,
                          double *d, int *tickets) {
    int n = blockIdx.x * blockDim.x + ID;
    __shared__ int local;
    if (ID == 0) local = 0;
    __syncthreads();
    atomicAdd_block(&local, 1);
    tickets[atomicAdd(&i[0], 1)] = 1;
    atomicSub(&i[1], n), atomicMin(&i[2], 100 - n), atomicMax(&i[3], n - 100);
    atomicAdd(&i[4], atomicExch(&i[5], n));
    atomicAdd(&i[6], atomicCAS(&i[7], 0, 9) == 0);
    atomicAnd(&u[0], ~(1u << n % 31)), atomicOr(&u[1], 1u << n % 31), atomicXor(&u[2], n * n);
    atomicInc(&u[3], 6), atomicDec(&u[4], 6), atomicMax(&u[5], 0x80000000u + n);
    atomicAdd(&w[0], 1ull << 40), atomicMax(&w[1], (unsigned long long)n << 40);
    atomicMin(&l[0], -(long long)n * (1ll << 40));
    atomicAdd(&f[0], 0.25f), atomicExch(&f[1], 1.5f), atomicAdd(&d[0], 0.5 * n);
    __threadfence();
    __syncthreads();
    if (ID == 0) atomicAdd_system(&i[8], local);
  }
]==])

local function flat(count, f)
  local items = {}
  for _, row in ipairs(list(count, f)) do
    table.move(row, 1, #row, #items + 1, items)
  end
  return items
end

t.case("1024 threads reduce through shared memory", function()
  local out = array("i32", 5)
  k.block_sums:launch({ grid = 5, block = { 16, 8, 8 } }, out)
  local sums = list(5, function(block)
    return 1024 * 1024 * block + 1023 * 512
  end)
  t.equal(out, sums)
end)

t.case("dynamic shared memory is one pool, beside the static, and may pass 48 KiB", function()
  for _, spacing in ipairs({ 1, 150 }) do
    local out = array("i32", 300)
    k.mirror:launch({ grid = 3, block = 100, shared = 400 * spacing }, out, spacing)
    local mirrored = list(300, function(i)
      return 1000 * (i // 100) + 99 - i % 100
    end)
    t.equal(out, mirrored)
  end
end)

t.case("barriers count votes", function()
  local out = array("i32", 5 * 70)
  k.block_votes:launch({ grid = 1, block = { 10, 7 } }, out)
  local votes = flat(70, function()
    return { 46, 1, 0, 0, 1 }
  end)
  t.equal(out, votes)
end)

t.case("threads that have returned do not hold up a barrier", function()
  local out = array("i32", 96)
  k.leave_early:launch({ grid = 1, block = 96 }, out)
  local expected = list(96, function(i)
    return i // 32 == 1 and 7 or 0
  end)
  t.equal(out, expected)
end)

t.case("shuffles, at every width", function()
  for _, width in ipairs({ 1, 2, 4, 8, 16, 32 }) do
    for _, n in ipairs({ 0, 1, 3, 8, 17, 31 }) do
      local out = array("f64", 7 * 64)
      k.shuffles:launch({ grid = 1, block = { 4, 8, 2 } }, out, n, width)
      local expected = flat(64, function(id)
        local first = id - id % width
        local last = first + width - 1
        return {
          first + n % width,
          id - n >= first and id - n or id,
          id + n <= last and id + n or id,
          (id ~ n) <= last and (id ~ n) or id, -- earlier groups may be read, but not later ones
          id - id % 32 + (id + 1) % 32 + 0.5,
          (id ~ 1) + 0.1,
          -(id ~ 31) * 2 ^ 40,
        }
      end)
      t.equal(out, expected, ("width %d, by %d"):format(width, n))
    end
  end
end)

t.case("warp votes and matches, in a full warp, a partial one and half of each", function()
  local count, out = 44, array("u32", 8 * 44)
  k.warp_votes:launch({ grid = 1, block = count }, out, count)
  local expected = flat(count, function(id)
    local warp = id // 32
    local function lanes(holds)
      local mask = 0
      for other = 32 * warp, math.min(32 * warp + 31, count - 1) do
        mask = mask | (holds(other) and 1 or 0) << other % 32
      end
      return mask
    end
    local thirds = lanes(function(other)
      return other % 3 == 0
    end)
    local alike = lanes(function(other)
      return other // 5 == id // 5
    end)
    return {
      thirds,
      warp,
      1 - warp,
      alike,
      warp * 0xfff,
      warp,
      1,
      id % 2 * 10 + (1 - id % 2) * (32 * warp + 2),
    }
  end)
  t.equal(out, expected)
end)

t.case("__syncwarp orders shared memory within a warp", function()
  local out = array("i32", 64)
  k.warp_barrier:launch({ grid = 1, block = 64 }, out)
  local expected = list(64, function(id)
    return 32 * (id ~ 31)
  end)
  t.equal(out, expected)
end)

t.case("atomics lose nothing among 6400 threads", function()
  local count, squares = 6400, 0
  local total = count * (count - 1) // 2
  for n = 0, count - 1 do
    squares = squares ~ n * n
  end
  local i, u = array("i32", 9), array("u32", { 0xffffffff, 0, 0, 0, 0, 0 })
  local w, l, f, d = array("u64", 2), array("i64", 1), array("f32", 2), array("f64", 1)
  local tickets = array("i32", count)
  k.atomics:launch({ grid = 100, block = 64 }, i, u, w, l, f, d, tickets)
  local last = i:get(5) -- whichever thread exchanged last
  t.equal(i, { count, -total, 101 - count, count - 101, total - last, last, 1, 9, count })
  t.equal(u, { 0x80000000, 0x7fffffff, squares, count % 7, -count % 7, 0x80000000 + count - 1 })
  t.equal(w, { count << 40, (count - 1) << 40 })
  t.equal(l, { -((count - 1) << 40) })
  t.equal({ f, d }, { { count / 4, 1.5 }, { total / 2 } })
  t.equal(tickets, array("i32", count):fill({ value = 1 }))
end)
