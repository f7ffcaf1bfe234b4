// MKL, which PyTorch multiplies with, leaves AVX-512 unused unless the
// processor is Intel's. Peers load this library first, which doubles their
// products' speed on AMD's Zen 4 and later, and changes nothing on Intel's.

extern "C" int mkl_serv_intel_cpu_true() { return 1; }
