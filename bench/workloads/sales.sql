CREATE TABLE sales(id INTEGER PRIMARY KEY, shop INTEGER, product TEXT, price INTEGER);
WITH RECURSIVE ids(id) AS (VALUES(1) UNION ALL SELECT id + 1 FROM ids WHERE id < 600000)
INSERT INTO sales SELECT id, id * 613 % 20011, 'p' || (id * 8191 % 3001), id * 37 % 5003 FROM ids;
CREATE INDEX sales_by_shop ON sales(shop, price);
SELECT product, avg(price) FROM sales GROUP BY product ORDER BY 2 LIMIT 1;
SELECT count(*), sum(b.price) FROM sales a JOIN sales b USING (shop) WHERE b.price > a.price;
