// Verilator's side of race.py: a bare loop that streams beats back to back and sums what comes out.
// usage: Vcore BEATS_FILE BEATS_TO_SEND RESULTS WAKE_UP_CYCLES, built with the three sizes in bytes defined
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <ctime>
#include <fstream>
#include <iterator>
#include <vector>

#include "Vcore.h"

int main(int, char** argv) {
    std::ifstream file(argv[1], std::ios::binary);
    const std::vector<char> beats(std::istreambuf_iterator<char>(file), {});
    uint64_t unsent = atoll(argv[2]), owed = atoll(argv[3]), cycles = 0, checksum = 0;
    Vcore core;
    auto tick = [&] {
        core.aclk = 0;
        core.eval();
        core.aclk = 1;
        core.eval();
    };
    tick();
    core.aresetn = core.m_axis_tready = 1;
    for (long wake = atol(argv[4]); wake; --wake) tick();

    const char *beat = beats.data(), *end = beat + beats.size();
    const std::clock_t start = std::clock();
    for (; owed; ++cycles) {
        std::memcpy(&core.s_axis_tdata, beat, IN_BYTES);
        core.s_axis_tlast = beat[IN_BYTES];
        core.s_axis_tvalid = unsent != 0;
        if (unsent && core.s_axis_tready) {  // outputs come from registers, so they are already settled
            --unsent;
            if ((beat += BEAT_BYTES) == end) beat = beats.data();
        }
        if (core.m_axis_tvalid) {
            uint32_t words[OUT_BYTES / 4];
            std::memcpy(words, &core.m_axis_tdata, sizeof words);
            for (uint32_t word : words) checksum += word;
            --owed;
        }
        tick();
    }
    std::printf("%lu %.9f %lu\n", cycles, double(std::clock() - start) / CLOCKS_PER_SEC, checksum);
}
