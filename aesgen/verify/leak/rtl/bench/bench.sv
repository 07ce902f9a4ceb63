// A reset and a memory around `aesgen_core`, the wrapper of a processor. The memory's words are in bench.cpp.
module bench (input logic clk);
  import "DPI-C" function int bench_read(input int address);
  import "DPI-C" function void bench_write(input int address, input int word, input int lanes);

  logic [3:0] age = 0;
  logic reset = 1, fetch, load;
  logic [3:0] store;
  logic [31:0] fetch_address, address, store_word, fetch_word = 0, load_word = 0;

  aesgen_core core (.*);

  always_ff @(posedge clk) begin
    if (reset) begin
      age <= age + 1;
      reset <= age != 15;
    end else begin
      if (fetch) fetch_word <= bench_read(fetch_address);
      if (load) load_word <= bench_read(address);
      if (store != 0) bench_write(address, store_word, {28'b0, store});
    end
  end
endmodule
