// A perceptron that owes nothing to the generator, driven by the files of `hwperceptron vectors`.
module own_perceptron;
    parameter EXEMPLARS = 300, STRICT = 0;  // STRICT plants the classic bug: no firing at z = 0
    reg [15:0] words[0:6*EXEMPLARS-1];
    integer w[0:2], b = 0, z, k, i, d, results;
    reg fire;

    function integer clamp(input integer value);
        clamp = value > 15 ? 15 : value < -16 ? -16 : value;
    endfunction

    initial begin
        $readmemh("inputs.hex", words);
        results = $fopen("results.txt");
        $fdisplay(results, "z0 fire0 b0 w0_2");
        for (i = 0; i < 3; i = i + 1) w[i] = 0;
        for (k = 0; k < EXEMPLARS; k = k + 1) begin
            z = 4 * b;
            for (i = 0; i < 3; i = i + 1) z = z + w[i] * $signed(words[6*k+3+i][3:0]);
            fire = z >= STRICT;
            if (words[6*k][0] && fire != words[6*k+1][0]) begin
                d = fire ? -1 : 1;
                b = clamp(b + 4 * d);
                for (i = 0; i < 3; i = i + 1) w[i] = clamp(w[i] + d * $signed(words[6*k+3+i][3:0]));
            end
            $fdisplay(results, z, " ", fire, b, w[2]);
        end
        $fclose(results);
    end
endmodule
