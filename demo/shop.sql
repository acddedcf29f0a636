CREATE TABLE customers (
    id     int unsigned AUTO_INCREMENT PRIMARY KEY,
    email  varchar(80) NOT NULL UNIQUE,
    name   varchar(60) NOT NULL,
    joined date NOT NULL
);

CREATE TABLE products (
    id    int unsigned AUTO_INCREMENT PRIMARY KEY,
    title varchar(60) NOT NULL,
    price decimal(8, 2) NOT NULL CHECK (price > 0),
    stock int NOT NULL
) COMMENT 'What the shop sells';

CREATE TABLE orders (
    id          bigint AUTO_INCREMENT PRIMARY KEY,
    customer_id int unsigned NOT NULL,
    state       enum('new', 'paid', 'shipped') NOT NULL DEFAULT 'new',
    placed      timestamp(3) NOT NULL DEFAULT CURRENT_TIMESTAMP(3),
    KEY by_time (placed),
    FOREIGN KEY (customer_id) REFERENCES customers (id)
);

CREATE TABLE order_lines (
    order_id   bigint NOT NULL,
    product_id int unsigned NOT NULL,
    quantity   smallint NOT NULL,
    PRIMARY KEY (order_id, product_id),
    FOREIGN KEY (order_id) REFERENCES orders (id) ON DELETE CASCADE,
    FOREIGN KEY (product_id) REFERENCES products (id)
);

-- This one has no key.
CREATE TABLE page_views (
    seen datetime NOT NULL DEFAULT CURRENT_TIMESTAMP,
    path varchar(80) NOT NULL
);

CREATE VIEW sales AS
    SELECT p.id, p.title, sum(l.quantity * p.price) AS revenue
    FROM products p JOIN order_lines l ON l.product_id = p.id
    GROUP BY p.id, p.title;

INSERT INTO customers (email, name, joined)
    SELECT concat('customer', seq, '@example.com'), concat('Customer ', seq),
           date '2020-01-01' + INTERVAL seq % 1500 DAY
    FROM seq_1_to_20000;

INSERT INTO products (title, price, stock)
    SELECT concat(elt(1 + seq % 4, 'Café table ', 'Teapot 🫖 ', 'Lamp ', 'Rug '), seq),
           4.99 + seq % 200, 100000
    FROM seq_1_to_1000;

INSERT INTO orders (id, customer_id, state, placed)
    SELECT seq, 1 + seq DIV 16, 'shipped', timestamp '2024-01-01 00:00:00' + INTERVAL seq MINUTE
    FROM seq_1_to_300000;

INSERT INTO order_lines
    SELECT 1 + seq DIV 2, 1 + seq % 1000, 1 + seq % 3 FROM seq_0_to_599999;

INSERT INTO page_views (path)
    SELECT concat('/products/', seq % 1000) FROM seq_1_to_100000;
