-- tests/programs/count/generate.lua makes these programs, one for each seed.
local counting = require("counting")
local t = require("harness")

for first = 0, t.size(23, 11), 6 do
  t.test(("the engines agree on random programs %d to %d"):format(first, first + 5), function()
    for seed = first, first + 5 do
      local program = t.program("random_" .. seed)
      local reference = counting.record("step", program)
      t.equal(reference.out, (t.ok(program)), "the native result")
      counting.check_balance(reference)
      for _, engine in ipairs({ "inline", "breakpoint" }) do
        counting.check_agreement(counting.record(engine, program), reference, engine .. " " .. seed)
      end
      local without_totals = counting.record("inline", program, { collect = "counts" })
      reference.lines.total = {}
      counting.check_agreement(without_totals, reference, "counts alone " .. seed)
    end
  end)
end
