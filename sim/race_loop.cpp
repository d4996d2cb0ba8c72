// The compiled peers' side of race.py: a bare loop that streams beats back to back and sums what comes out.
// usage: PROGRAM BEATS_FILE BEATS_TO_SEND RESULTS WAKE_UP_CYCLES, built with the three sizes in bytes defined
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <ctime>
#include <fstream>
#include <iterator>
#include <vector>

#ifdef CXXRTL
#include "core.cc"
static cxxrtl_design::p_core core;
template <size_t N> static uint32_t* words(cxxrtl::value<N>& port) { return port.data; }
template <size_t N> static uint32_t* words(cxxrtl::wire<N>& port) { return port.curr.data; }
#define SPELT(name) core.p_##name
#define PORT(verilog, cxxrtl) (*words(SPELT(cxxrtl)))
static void settle() { core.step(); }
#else
#include "Vcore.h"
static Vcore core;
#define PORT(verilog, cxxrtl) core.verilog
static void settle() { core.eval(); }
#endif
#define AXIS(side, name) PORT(side##_axis_##name, side##__axis__##name)

static void clock_to(bool level) {
    PORT(aclk, aclk) = level;
    settle();
}

int main(int, char** argv) {
    std::ifstream file(argv[1], std::ios::binary);
    const std::vector<char> beats(std::istreambuf_iterator<char>(file), {});
    uint64_t unsent = atoll(argv[2]), owed = atoll(argv[3]), cycles = 0, checksum = 0;
    for (long wake = atol(argv[4]); wake >= 0; --wake) {
        clock_to(0);
        clock_to(1);
        PORT(aresetn, aresetn) = AXIS(m, tready) = 1;
    }

    const char *beat = beats.data(), *end = beat + beats.size();
    const std::clock_t start = std::clock();
    for (; owed; ++cycles) {
        std::memcpy(&AXIS(s, tdata), beat, IN_BYTES);
        AXIS(s, tlast) = beat[IN_BYTES];
        AXIS(s, tvalid) = unsent != 0;
        clock_to(0);
        if (unsent && AXIS(s, tready)) {
            --unsent;
            if ((beat += BEAT_BYTES) == end) beat = beats.data();
        }
        if (AXIS(m, tvalid)) {
            uint32_t result[(OUT_BYTES + 3) / 4] = {};
            std::memcpy(result, &AXIS(m, tdata), OUT_BYTES);
            for (uint32_t word : result) checksum += word;
            --owed;
        }
        clock_to(1);
    }
    std::printf("%lu %.9f %lu\n", cycles, double(std::clock() - start) / CLOCKS_PER_SEC, checksum);
}
