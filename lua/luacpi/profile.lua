-- The profile that a script is given.
local profile = {}

---@param tables luacpi.Tables
---@return luacpi.Profile
function profile.new(tables)
  local collectors, notes = {}, {}
  for _, names in tables.runs:rows("collectors") do
    for name in (names or ""):gmatch("[^,]+") do
      collectors[name] = true
    end
  end
  for index, topic, text in tables.notes:rows("topic", "text") do
    notes[index] = { topic = topic, text = text }
  end
  return { tables = tables, collectors = collectors, notes = notes }
end

return profile
