exports.convert = factor => typeof factor === 'number' ? Math.round(factor * 100) + '%' : factor;
