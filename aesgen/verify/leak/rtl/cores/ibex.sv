// Ibex with its register file of flip-flops, on a memory that answers in the next cycle.
module aesgen_core (
    input  logic        clk, reset,
    output logic        fetch,
    output logic [31:0] fetch_address,
    input  logic [31:0] fetch_word,
    output logic        load,
    output logic [3:0]  store,
    output logic [31:0] address, store_word,
    input  logic [31:0] load_word
);
  logic fetched, answered, request, is_store, write;
  logic [3:0] lanes;
  logic [4:0] number_a, number_b, number_written;
  logic [31:0] port_a, port_b, written;

  assign load = request && !is_store;
  assign store = request && is_store ? lanes : 0;
  always_ff @(posedge clk) {fetched, answered} <= reset ? 0 : {fetch, request};

  ibex_core #(.WritebackStage(`WRITEBACK)) cpu (
      .clk_i(clk), .rst_ni(!reset), .hart_id_i(0), .fetch_enable_i(ibex_pkg::IbexMuBiOn),
      .boot_addr_i(32'h3000_0000),  // it starts 0x80 above
      .instr_req_o(fetch), .instr_gnt_i(fetch), .instr_rvalid_i(fetched), .instr_addr_o(fetch_address),
      .instr_rdata_i(fetch_word), .instr_err_i(0),
      .data_req_o(request), .data_gnt_i(request), .data_rvalid_i(answered), .data_we_o(is_store),
      .data_be_o(lanes), .data_addr_o(address), .data_wdata_o(store_word), .data_rdata_i(load_word),
      .data_err_i(0),
      .rf_raddr_a_o(number_a), .rf_rdata_a_ecc_i(port_a), .rf_raddr_b_o(number_b), .rf_rdata_b_ecc_i(port_b),
      .rf_waddr_wb_o(number_written), .rf_we_wb_o(write), .rf_wdata_wb_ecc_o(written),
      .irq_software_i(0), .irq_timer_i(0), .irq_external_i(0), .irq_fast_i(0), .irq_nm_i(0), .debug_req_i(0)
  );

  ibex_register_file_ff registers (
      .clk_i(clk), .rst_ni(!reset), .test_en_i(0), .dummy_instr_id_i(0), .dummy_instr_wb_i(0),
      .raddr_a_i(number_a), .rdata_a_o(port_a), .raddr_b_i(number_b), .rdata_b_o(port_b),
      .waddr_a_i(number_written), .we_a_i(write), .wdata_a_i(written)
  );
endmodule
