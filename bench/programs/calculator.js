// The timed input for Duktape: formulas are generated, parsed and evaluated, and a maze is searched.

var state = 1;
function pick(limit) {
  state = (state * 171) % 30269;
  return state % limit;
}

function formula(depth) {
  if (depth === 0 || pick(7) === 0) return pick(2) ? String(1 + pick(99)) : "xyz".charAt(pick(3));
  return "(" + formula(depth - 1) + " " +
    "+-*%".charAt(pick(4)) + " " + formula(depth - 1) + ")";
}

function Parser(text) {
  this.tokens = text.match(/\d+|[a-z]|\S/g);
  this.at = 0;
}
Parser.prototype.next = function() {
  return this.tokens[this.at++];
};
Parser.prototype.tree = function() {
  var token = this.next();
  if (token !== "(") return token >= "a" ? {name: token} : {value: parseInt(token, 10)};
  var node = {left: this.tree(), operator: this.next(), right: this.tree()};
  this.next();
  return node;
};

function evaluate(node, scope) {
  if (node.operator === undefined) return node.name ? scope[node.name] : node.value;
  var left = evaluate(node.left, scope);
  var right = evaluate(node.right, scope);
  switch (node.operator) {
    case "+":
      return left + right;
    case "-":
      return Math.abs(left - right);
    case "*":
      return (left * right) & 0xffff;
    default:
      return left % (right + 1);
  }
}

function stepsThroughMaze(side) {
  var steps = [];
  for (var cell = 0; cell < side * side; cell++) steps[cell] = pick(5) === 0 ? -1 : 1e6;
  var moves = [1, -1, side, -side];
  var queue = [0];
  var sum = 0;
  steps[0] = 0;
  for (var head = 0; head < queue.length; head++) {
    var from = queue[head];
    sum += steps[from];
    for (var m = 0; m < moves.length; m++) {
      var to = from + moves[m];
      if (to < 0 || to >= steps.length || steps[to] <= steps[from] + 1) continue;
      steps[to] = steps[from] + 1;
      queue.push(to);
    }
  }
  return sum;
}

function round(number) {
  state = 1 + (number % 30000);
  var results = [];
  var seen = {};
  for (var i = 0; i < 20; i++) {
    var tree = JSON.parse(JSON.stringify(new Parser(formula(5)).tree()));
    for (var x = 0; x < 8; x++) {
      var value = evaluate(tree, {x: x, y: i, z: number});
      if (!seen["v" + value]) results.push(value);
      seen["v" + value] = true;
    }
  }
  results.sort(function(a, b) {
    return a - b;
  });
  return results.join(",").length + stepsThroughMaze(40);
}
