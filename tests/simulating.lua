-- For tests of the cache collector.
local t = require("harness")

local simulating = { wrapper = "" }

simulating.FIELDS = {
  "reads", "writes", "l1d_misses", "l1i_misses", "l2_misses", "ll_misses", "dtlb_misses",
  "branch_misses",
}
simulating.USUAL = "--l1i 32K,8,64 --l1d 32K,8,64 --l2 256K,8,64 --ll 2M,16,64 --dtlb 16,4,64,8"

-- Returns the program's output.
function simulating.record(options, command, status)
  local line = "%s luacpi record -q --collect cache %s %s -- %s"
  local result = t.shell(line:format(simulating.wrapper, simulating.USUAL, options, command))
  t.equal(result.status, status or 0, result.command .. "\n" .. result.err)
  return result.out
end

-- The figures of each row that `loop` names `row`, by the value of `key`.
function simulating.figures(loop, key, options)
  local all = {}
  local script = "%s print(%s, row.%s) end"
  for _, line in
    ipairs(t.query(script:format(loop, key, table.concat(simulating.FIELDS, ", row.")), options))
  do
    local cells, figures = line:gmatch("[^\t]+"), {}
    all[cells()] = figures
    for _, field in ipairs(simulating.FIELDS) do
      figures[field] = tonumber(cells())
    end
  end
  return all
end

function simulating.functions(options)
  return simulating.figures("for _, row in ipairs(profile:functions()) do", "row.name", options)
end

function simulating.instructions()
  return simulating.figures("for row in profile:scan('instructions') do", "row.address")
end

-- The instruction of a function that accesses memory the most.
function simulating.busiest(name)
  local loop = [[local row
    for _, func in ipairs(profile:functions()) do
      for _, each in ipairs(func.name == %q and func:instructions() or {}) do
        row = row and row.reads + row.writes >= each.reads + each.writes and row or each
      end
    end do]]
  return simulating.figures(loop:format(name), "'busiest'").busiest
end

return simulating
