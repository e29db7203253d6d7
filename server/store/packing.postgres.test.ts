import './packing.test';
