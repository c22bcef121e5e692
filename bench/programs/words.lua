-- Makes up a text, indexes its words in a tree, and counts them.
local Tree = {}
Tree.__index = Tree

function Tree.new(word) return setmetatable({word = word, places = {}}, Tree) end

function Tree:find(word)
  if word == self.word then return self end
  local side = word < self.word and "left" or "right"
  if not self[side] then self[side] = Tree.new(word) end
  return self[side]:find(word)
end

function Tree:each(visit)
  if self.left then self.left:each(visit) end
  visit(self)
  if self.right then self.right:each(visit) end
end

local syllables = {"ka", "mo", "ri", "ten", "su", "pa", "lo", "vin", "de", "chu"}

function round(n)
  local parts, state = {}, n
  for i = 1, 7000 do
    state = (state * 48271 + 11) % 2147483647
    local word = syllables[state % 10 + 1] .. syllables[state // 10 % 10 + 1]
    parts[i] = string.format("%s%d%s", word, state // 100 % 6, i % 9 == 0 and "." or "")
  end
  local root, place = Tree.new("m"), 0
  for word in table.concat(parts, " "):gmatch("%w+") do
    place = place + 1
    table.insert(root:find(word:lower()).places, place)
  end
  local entries = {}
  root:each(function(node) entries[#entries + 1] = {word = node.word, count = #node.places} end)
  table.sort(entries, function(a, b) return a.count > b.count or (a.count == b.count and a.word < b.word) end)
  local sum = 0
  for rank, entry in ipairs(entries) do sum = sum + rank * entry.count + (tonumber(entry.word:sub(-1)) or 0) end
  return sum
end
