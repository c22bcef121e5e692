// The training input for Duktape: orders are generated, sent through JSON, priced, sorted and reported.

var seed = 1;
function random(limit) {
  seed = (seed * 75 + 74) % 65537;
  return seed % limit;
}

var SYLLABLES = ["ka", "lo", "mi", "ren", "tu", "vas", "po", "dri"];
function word() {
  var text = "";
  for (var left = 2 + random(3); left > 0; left--) text += SYLLABLES[random(SYLLABLES.length)];
  return text;
}

function Ledger() {
  this.totals = {};
  this.entries = 0;
}
Ledger.prototype.add = function(name, amount) {
  this.totals[name] = (this.totals[name] || 0) + amount;
  this.entries++;
};
Ledger.prototype.ranking = function() {
  var totals = this.totals;
  return Object.keys(totals).sort(function(a, b) {
    return totals[b] - totals[a] || (a < b ? -1 : 1);
  });
};

function makeOrder(number) {
  var lines = [];
  for (var i = random(6); i >= 0; i--) lines.push({item: word(), count: 1 + random(9), price: random(5000) / 100});
  return {number: number, customer: word(), lines: lines, urgent: random(10) === 0};
}

function priceOf(order) {
  var sum = order.lines.reduce(function(before, line) {
    return before + line.count * line.price * (line.count > 5 ? 0.9 : 1);
  }, 0);
  return Math.round(sum * (order.urgent ? 120 : 100));
}

function distance(a, b) {
  var row = [];
  for (var j = 0; j <= b.length; j++) row[j] = j;
  for (var i = 1; i <= a.length; i++) {
    var corner = row[0];
    row[0] = i;
    for (j = 1; j <= b.length; j++) {
      var best = Math.min(row[j] + 1, row[j - 1] + 1, corner + (a.charAt(i - 1) === b.charAt(j - 1) ? 0 : 1));
      corner = row[j];
      row[j] = best;
    }
  }
  return row[b.length];
}

function checksum(text) {
  var hash = 0;
  for (var i = 0; i < text.length; i++) hash = ((hash << 5) ^ (hash >> 3) ^ text.charCodeAt(i)) & 0xffffff;
  return hash;
}

// The most value that fits in a van.
function bestLoad(orders, room) {
  var best = [];
  for (var i = 0; i <= room; i++) best.push(0);
  orders.forEach(function(order) {
    var size = order.lines.length;
    var value = priceOf(order);
    for (var left = room; left >= size; left--) {
      if (best[left - size] + value > best[left]) best[left] = best[left - size] + value;
    }
  });
  return best[room];
}

function round(number) {
  seed = number;
  var orders = [];
  while (orders.length < 150) orders.push(makeOrder(orders.length));
  orders = JSON.parse(JSON.stringify(orders));
  var ledger = new Ledger();
  for (var i = 0; i < orders.length; i++) ledger.add(orders[i].customer, priceOf(orders[i]));
  var names = ledger.ranking();
  var report = names.map(function(name, place) {
    return [place + 1, name.toUpperCase(), ledger.totals[name], distance(name, names[0])].join(" ");
  });
  var text = report.join("\n").replace(/(KA|LO)+/g, function(found) {
    return found.substring(0, 1);
  });
  return checksum(text) + text.split("\n").length + bestLoad(orders, 60);
}
