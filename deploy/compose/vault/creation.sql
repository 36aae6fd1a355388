CREATE ROLE "{{name}}" LOGIN PASSWORD '{{password}}' VALID UNTIL '{{expiration}}' IN ROLE orders_owner;
GRANT "{{name}}" TO CURRENT_USER;
ALTER ROLE "{{name}}" SET role = orders_owner;
