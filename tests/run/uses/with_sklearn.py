from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.linear_model import LinearRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from support.large import large


class Centred(TransformerMixin, BaseEstimator):
    def fit(self, x, y=None):
        self.mean_ = x.mean(0)
        return self

    def transform(self, x):
        return x - self.mean_


x = large(3000, 2)
model = make_pipeline(Centred(), LinearRegression())
print(model.fit(x * 2, x[:, 0] * 3).predict(x).sum().round())
StandardScaler(copy=False).fit_transform(x)
print((x * 2).std().round(6))
