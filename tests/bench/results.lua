-- Printing results beside their targets, and counting the checks that failed.
local results = { faults = 0 }

---@param cells string[] a label, then columns
function results.row(cells)
  io.write(("%-9s"):format(cells[1]))
  for index = 2, #cells do
    io.write(("%11s"):format(cells[index]))
  end
  io.write("\n"):flush()
end

---A target is about speed, so on a busy machine it may be missed without anything being wrong.
---@param label string
---@param value number
---@param low number?
---@param high number?
function results.target(label, value, low, high)
  local met = value >= (low or value) and value <= (high or value)
  local wanted = low and high and ("%g to %g"):format(low, high)
    or low and ("at least %g"):format(low)
    or ("at most %g"):format(high)
  print(("%-52s %8.2f   %-14s %s"):format(label, value, wanted, met and "met" or "MISSED"))
end

---A wrong result, which makes the benchmark fail.
---@param text string
function results.fault(text)
  results.faults = results.faults + 1
  print("FAULT: " .. text)
end

return results
