-- Writes orders as text, reads them back, and ranks the customers.
local Customer = {}
Customer.__index = Customer

function Customer.new(name) return setmetatable({name = name, total = 0, orders = {}}, Customer) end

function Customer:add(product, price)
  self.orders[#self.orders + 1] = {product = product, price = price}
  self.total = self.total + price
end

local function counter(seed)
  return function(limit)
    seed = (seed * 1103515245 + 12345) % 2147483648
    return seed // 256 % limit
  end
end

function round(n)
  local random, lines = counter(n), {}
  for i = 1, 6000 do
    lines[i] = string.format("c%d,%s,%d", random(700), "item" .. random(90), random(5000))
  end
  local by_name, ranked = {}, {}
  for name, product, price in table.concat(lines, "\n"):gmatch("(%w+),(%w+),(%d+)") do
    if not by_name[name] then
      by_name[name] = Customer.new(name)
      table.insert(ranked, by_name[name])
    end
    by_name[name]:add(product:upper(), tonumber(price))
  end
  table.sort(ranked, function(a, b) return a.total > b.total or (a.total == b.total and a.name < b.name) end)
  local sum = 0
  for rank, customer in ipairs(ranked) do
    for _, order in pairs(customer.orders) do sum = sum + rank * order.price + order.product:byte(5) end
  end
  return sum
end
