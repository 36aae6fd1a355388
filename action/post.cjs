require('./bundle.cjs').post();
